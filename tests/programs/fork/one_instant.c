/* While threads allocate and count, each child sees heap and globals as of one instant. */
#include "ways.h"

#include <stdatomic.h>

enum {
    THREADS = 3,
    FORKS = 25
};

static volatile long global_counts[THREADS];
static volatile long *heap_counts[THREADS];
static atomic_bool done;
static bool child_may_allocate;

static void *count(void *argument) {
    intptr_t me = (intptr_t)argument;
    while (!done) {
        for (int i = 0; i < 1000; i++) {
            (*heap_counts[me])++;
            global_counts[me]++;
        }
        churn(1, 16 + global_counts[me] % 777);
    }
    return NULL;
}

static int child_body(void *unused) {
    for (int i = 0; i < THREADS; i++) {
        long ahead = *heap_counts[i] - global_counts[i];
        CHECK(ahead == 0 || ahead == 1);
    }
    if (child_may_allocate) {
        churn(100, 100);
    }
    return 0;
}

int main(int argc, char **argv) {
    child_may_allocate = is(argv[1], "fork");
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) {
        heap_counts[i] = calloc(1, sizeof(long));
        threads[i] = start_thread(count, (void *)i);
    }
    for (int i = 0; i < FORKS; i++) {
        CHECK(status_of(start_child(argv[1], child_body)) == 0);
    }
    done = true;
    for (int i = 0; i < THREADS; i++) {
        join(threads[i]);
    }
    return 0;
}
