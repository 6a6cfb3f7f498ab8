/* Threads fork at the same time, with every signal blocked, while they use stdio and their keys. */
#include "check_fork.h"

static FILE *shared_stream;
static pthread_key_t keys[40]; /* glibc keeps those past the 32nd on the heap */

static void *body(void *name) {
    pthread_key_t key = keys[COUNT(keys) - 1];
    pthread_setspecific(key, name);
    for (int i = 0; i < 8; i++) {
        flockfile(shared_stream);
        fputs("text", shared_stream);
        funlockfile(shared_stream);
        fclose(fopen("/dev/null", "w"));
        check_fork();
        CHECK(pthread_getspecific(key) == name);
    }
    return NULL;
}

int main(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    shared_stream = fopen("/dev/null", "w");
    for (size_t i = 0; i < COUNT(keys); i++) {
        pthread_key_create(&keys[i], NULL);
    }
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++) {
        threads[i] = start_thread(body, &threads[i]);
    }
    for (size_t i = 0; i < COUNT(threads); i++) {
        join(threads[i]);
    }
    return 0;
}
