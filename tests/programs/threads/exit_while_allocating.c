/* The process exits while other threads are in the middle of allocating. */
#include "../testing.h"

static pthread_barrier_t started;

static void *allocate(void *unused) {
    pthread_barrier_wait(&started);
    for (size_t size = 1;; size = size * 7 % 1009) {
        free(realloc(filled(size, 'x'), size + 9));
    }
    return NULL;
}

int main(void) {
    pthread_barrier_init(&started, NULL, 4);
    for (int i = 0; i < 3; i++) {
        start_thread(allocate, NULL);
    }
    pthread_barrier_wait(&started);
    churn(3000, 24);
    return 0;
}
