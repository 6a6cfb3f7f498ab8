/* revoke CALLS: times the system call that revokes one page of a view, and nothing round it. */
#include "bench.h"

int main(int argc, char **argv) {
    require(argc == 2, "usage: revoke CALLS");
    long views = number(argv[1]) / VIEW_PAGES + 1;
    char *span = new_span(VIEW_BYTES);
    bool guard = revoke_page(new_view(span, VIEW_BYTES), true);

    double spent = 0;
    for (long i = 0; i < views; i++) {
        char *view = new_view(span, VIEW_BYTES);
        double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        for (long page = 0; page < VIEW_PAGES; page++)
            require(revoke_page(view + page * PAGE, guard), "revoking");
        spent += nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
        munmap(view, VIEW_BYTES);
    }
    printf("{\"cpu_ns\": %f, \"mechanism\": \"%s\"}\n", spent / (double)(views * VIEW_PAGES),
           guard ? "guard" : "mprotect");
    return 0;
}
