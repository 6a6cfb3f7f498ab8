/* fork BYTES: the time from fork until the child has read its heap, first with BYTES of small
 * objects, then with every other one freed. */
#include "bench.h"

#include <sys/wait.h>

enum {
    SIZE = 100
};

static double time_fork(const volatile char *object) {
    double *ran = (double *)new_span(PAGE);
    int status = 0;
    double start = nanoseconds(CLOCK_MONOTONIC);
    pid_t child = fork();
    if (child == 0) {
        require(*object == 1, "the child's heap");
        *ran = nanoseconds(CLOCK_MONOTONIC);
        _exit(0);
    }
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "fork");
    return *ran - start;
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: fork BYTES");
    long count = number(argv[1]) / SIZE;
    require(count > 0, "the heap is too small");
    void **table = new_table(count, SIZE);

    double dense = time_fork(table[0]);
    for (long i = 1; i < count; i += 2)
        free(table[i]);
    printf("{\"dense_ns\": %f, \"holes_ns\": %f}\n", dense, time_fork(table[0]));
    free(table);
    return 0;
}
