/* A server that has lost some objects, and keeps others in each place where a pointer can be. It
 * prints its process id and waits for a line; with an argument it has a finding instead. */
#include <dangzero.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct request {
    struct request *next;
    char *body;
};

struct request *queue;
char *volatile cursor;
char **volatile table;
void *volatile *mapped;
__thread void *volatile per_thread;
static pthread_barrier_t started;

APART static struct request *new_request(struct request *next) {
    struct request *request = malloc(sizeof *request); /* REQUEST */
    *request = (struct request){next, malloc(100)};
    return request;
}

APART static void lose_requests(void) {
    for (int i = 0; i < 3; i++)
        new_request(NULL); /* DROPPED */
}

APART static void lose_ring(void) {
    struct request *first = new_request(NULL); /* RING */
    first->next = new_request(first);
}

/* Deep enough that no later call overwrites the stale pointer. */
APART static void lose_deep(void) {
    void *volatile litter[4096];
    litter[0] = malloc(300000); /* DEEP */
}

static void *ended(void *unused) {
    void *volatile litter[4096];
    litter[0] = malloc(7); /* ENDED */
    return unused;
}

static void *worker(void *unused) {
    void *volatile local = malloc(1);
    per_thread = malloc(2);
    pthread_barrier_wait(&started);
    pause();
    return local ? unused : NULL;
}

APART static void keep(void) {
    static char chunk[32];
    queue = new_request(new_request(NULL));
    cursor = malloc(50);
    cursor += 20;
    table = calloc(100000, sizeof *table);
    table[77777] = malloc(3);
    mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapped[5] = malloc(4);
    dangzero_pool_alloc(chunk, chunk, sizeof chunk);
}

APART static void wipe_stack(void) {
    char area[8192];
    explicit_bzero(area, sizeof area);
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, worker, NULL);
    pthread_barrier_wait(&started);
    pthread_create(&thread, NULL, ended, NULL);
    pthread_join(thread, NULL);
    lose_requests(); /* BEFORE */
    lose_ring();
    lose_deep();
    keep();
    char *volatile stale = malloc(1);
    free(stale);
    wipe_stack();
    if (argc > 1)
        return *stale;
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
    return 0;
}
