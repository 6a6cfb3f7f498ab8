/* Prints, for each event, whether a queued object was closed by it: "NAME 1". */
#include "trodden.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

enum {
    LONG_MS = 60000,
    PATIENCE_MS = 3000
};

static struct node *_Atomic queued;
static int channel[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void wait_by(const char *how) {
    char byte = 0;
    int events = epoll_create1(0);
    sem_t empty;
    CHECK(sem_init(&empty, 0, 0) == 0);
    queued = tread(WARM_UP, true);
    if (is(how, "sleep"))
        sleep(LONG_MS);
    else if (is(how, "nanosleep"))
        nanosleep(&(struct timespec){.tv_sec = LONG_MS}, NULL);
    else if (is(how, "poll"))
        poll(&(struct pollfd){.fd = channel[0], .events = POLLIN}, 1, LONG_MS);
    else if (is(how, "select"))
        select(0, NULL, NULL, NULL, NULL);
    else if (is(how, "epoll_wait"))
        epoll_wait(events, &(struct epoll_event){0}, 1, -1);
    else if (is(how, "read"))
        CHECK(read(channel[0], &byte, 1) == 1);
    else if (is(how, "fgets"))
        CHECK(fgets((char[8]){0}, 8, fdopen(channel[0], "r")));
    else if (is(how, "pause"))
        pause();
    else if (is(how, "sem_wait"))
        sem_wait(&empty);
    else if (is(how, "cond_wait") && pthread_mutex_lock(&mutex) == 0)
        pthread_cond_wait(&never, &mutex);
    else if (is(how, "futex"))
        syscall(SYS_futex, &(int){0}, 0, 0, NULL);
}

static void *queue_and_wait(void *how) {
    wait_by(how);
    return NULL;
}

/* By raw system calls, so that this thread closes nothing itself. */
static bool closes_soon(void) {
    for (int waited = 0; waited < PATIENCE_MS; waited++) {
        if (queued && !is_open(queued))
            return true;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return false;
}

static void after_wait(const char *how) {
    queued = NULL;
    start_thread(queue_and_wait, (void *)how);
    printf("%s %d\n", how, closes_soon());
}

static void after_fork(void) {
    struct node *node = tread(WARM_UP, true);
    pid_t child = fork();
    if (child == 0)
        _exit(!is_open(node));
    printf("fork %d\n", status_of(child));
}

static void after_bytes(void) {
    struct node *node = tread(WARM_UP, true);
    churn(3000, 1000);
    printf("bytes %d\n", !is_open(node));
}

static void after_time(void) {
    struct node *node = tread(WARM_UP, true);
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 200000000}, NULL);
    free(opaque(malloc(1)));
    printf("time %d\n", !is_open(node));
}

int main(void) {
    const char *const waits[] = {"sleep",      "nanosleep", "poll",  "select",
                                 "epoll_wait", "read",      "fgets", "pause",
                                 "sem_wait",   "cond_wait", "futex", "thread-end"};
    CHECK(pipe(channel) == 0);
    after_fork();
    after_bytes();
    after_time();
    for (size_t i = 0; i < COUNT(waits); i++)
        after_wait(waits[i]);
    fflush(stdout);
    _exit(0);
}
