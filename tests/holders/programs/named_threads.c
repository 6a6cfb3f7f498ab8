/* One thread allocates and stays, one frees and ends, and one that has only its creator's name
 * makes the use. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static long *volatile shared;
static pthread_barrier_t made;
volatile long sink;

static void *produce(void *unused) {
    long *volatile own = malloc(sizeof *own);
    shared = own;
    pthread_barrier_wait(&made);
    pause();
    return unused;
}

static void *clean(void *name) {
    prctl(PR_SET_NAME, name);
    free(shared);
    return NULL;
}

static void *consume(void *unused) {
    sink = *shared;
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_barrier_init(&made, NULL, 2);
    pthread_create(&thread, NULL, produce, NULL);
    pthread_setname_np(thread, "producer");
    pthread_barrier_wait(&made);
    pthread_create(&thread, NULL, clean, argc > 1 ? argv[1] : "janitor");
    pthread_join(thread, NULL);
    prctl(PR_SET_NAME, "boss");
    pthread_create(&thread, NULL, consume, NULL);
    pthread_join(thread, NULL);
}
