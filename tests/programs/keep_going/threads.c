/* Threads with every signal blocked go on through one stale object, and through their own. */
#include "../testing.h"

static char read_byte(char *object) {
    return *(volatile char *)object;
}

static void *work(void *shared) {
    for (int i = 0; i < 100; i++) {
        char *own = filled(24, i);
        free(opaque(own));
        CHECK(read_byte(own) == i);
        CHECK(read_byte(shared) == 's');
    }
    return NULL;
}

int main(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    char *shared = filled(24, 's');
    free(opaque(shared));
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++) {
        threads[i] = start_thread(work, shared);
    }
    for (size_t i = 0; i < COUNT(threads); i++) {
        join(threads[i]);
    }
    puts("reached the end");
    return 0;
}
