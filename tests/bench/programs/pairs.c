/* pairs PAIRS LIVE THREADS: each thread replaces a random one of its LIVE objects, PAIRS times.
 * With none live, it frees each object at once. */
#include "bench.h"

#include <pthread.h>

enum {
    MAX_THREADS = 16
};

static long pairs, live;
static pthread_barrier_t barrier;

static void replace_objects(void **table) {
    uint64_t random = 1;
    for (long i = 0; i < pairs; i++) {
        void **slot = &table[next_random(&random) % live];
        free(*slot);
        *slot = new_object(OBJECT_BYTES);
    }
}

static void *work(void *unused) {
    void **table = new_table(live, OBJECT_BYTES);
    pthread_barrier_wait(&barrier);
    double start = nanoseconds(CLOCK_MONOTONIC);
    double cpu_start = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    if (live)
        replace_objects(table);
    else
        for (long i = 0; i < pairs; i++)
            free(new_object(OBJECT_BYTES));
    if (pthread_barrier_wait(&barrier) != 0)
        printf("{\"wall_ns\": %f, \"cpu_ns\": %f}\n",
               (nanoseconds(CLOCK_MONOTONIC) - start) / (double)pairs,
               (nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) / (double)pairs);
    return table;
}

int main(int argc, char **argv) {
    pthread_t others[MAX_THREADS];
    require(argc == 4, "usage: pairs PAIRS LIVE THREADS");
    pairs = number(argv[1]);
    live = number(argv[2]);
    long threads = number(argv[3]);
    require(threads <= MAX_THREADS, "too many threads");

    pthread_barrier_init(&barrier, NULL, threads);
    for (long i = 1; i < threads; i++)
        require(pthread_create(&others[i], NULL, work, NULL) == 0, "pthread_create");
    free(work(NULL));
    for (long i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    return 0;
}
