/* 64 threads at once, each freeing what the others allocated. */
#include "../testing.h"

#include <stdatomic.h>

enum {
    THREADS = 64,
    ROUNDS = 500
};

struct parcel {
    size_t size;
    char bytes[];
};

static _Atomic(struct parcel *) shelf[256];
static pthread_barrier_t all_started;

static void *trade(void *seed) {
    uint64_t state = (uintptr_t)seed;
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < ROUNDS; i++) {
        size_t size = next_random(&state) % 600;
        struct parcel *parcel = (struct parcel *)filled(sizeof *parcel + size, (int)size);
        parcel->size = size;
        parcel = atomic_exchange(&shelf[next_random(&state) % COUNT(shelf)], parcel);
        CHECK(!parcel || all_bytes_are(parcel->bytes, (int)parcel->size, parcel->size));
        free(parcel);
    }
    pthread_barrier_wait(&all_started);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_started, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++) {
        threads[i] = start_thread(trade, (void *)(i + 1));
    }
    for (int i = 0; i < THREADS; i++) {
        join(threads[i]);
    }
    return 0;
}
