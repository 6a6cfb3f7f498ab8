/* Prints memory and mappings after 500 short-lived threads, and after 4,000 more. */
#include "../memory_use.h"

static void *work(void *unused) {
    for (size_t size = 16; size < 2000; size *= 3) {
        churn(1, size);
    }
    return NULL;
}

static void run_threads(int count) {
    for (int i = 0; i < count; i++) {
        join(start_thread(work, NULL));
    }
    printf("%ld %ld\n", memory_kib(), mapping_count());
}

int main(void) {
    run_threads(500);
    run_threads(4000);
    return 0;
}
