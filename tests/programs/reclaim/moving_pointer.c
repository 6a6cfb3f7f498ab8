/* A thread moves the only pointer to a freed object from place to place, also during scans. */
#include "../hiding.h"

#include <stdatomic.h>

enum {
    PLACES = 64
};

static char *volatile *places[PLACES];
static atomic_bool done;

static NOINLINE void plant(void) {
    *places[0] = malloc(24); /* ALLOC */
    free(*places[0]);        /* FREE */
}

static void *move_around(void *unused) {
    uint64_t state = 1;
    size_t at = 0;
    while (!done) {
        char *pointer = *places[at];
        *places[at] = NULL;
        at = next_random(&state) % PLACES;
        *places[at] = pointer;
    }
    return *places[at];
}

int main(void) {
    for (size_t i = 0; i < PLACES; i++) {
        places[i] =
            i % 2 ? calloc(1, 100 + i * KIB)
                  : mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    plant();
    wipe_traces();
    pthread_t mover = start_thread(move_around, NULL);
    churn(20000, 24);
    done = true;
    READ((char *)join(mover) + 8); /* USE */
    return 0;
}
