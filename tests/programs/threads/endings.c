/* Threads allocate to their last breath: in key destructors, when cancelled, after main's exit. */
#include "../testing.h"

static pthread_key_t key;

/* Sets the key again, so that glibc calls it in every round of destructors. */
static void destroy(void *value) {
    free(value);
    pthread_setspecific(key, filled(50, 'k'));
}

static void *set_key(void *unused) {
    pthread_setspecific(key, filled(50, 'k'));
    opaque(strerror(123456)); /* libc frees this text after the destructors */
    return NULL;
}

/* Neither malloc nor free is a cancellation point. */
static void *allocate_while_cancelled(void *finished) {
    pthread_cancel(pthread_self());
    churn(3000, 100);
    churn(3, MIB);
    *(bool *)finished = true;
    pause();
    return NULL;
}

static void *outlive_main(void *main_thread) {
    join((pthread_t)main_thread);
    churn(3000, 100);
    puts("last thread");
    return NULL;
}

int main(void) {
    pthread_key_create(&key, destroy);
    for (int i = 0; i < 20; i++) {
        join(start_thread(set_key, NULL));
    }
    bool finished = false;
    CHECK(join(start_thread(allocate_while_cancelled, &finished)) == PTHREAD_CANCELED);
    CHECK(finished);
    start_thread(outlive_main, (void *)pthread_self());
    pthread_exit(NULL);
}
