/* Prints, for each event, whether a queued object was closed by it: "NAME 1". */
#include "trodden.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

enum {
    LONG_MS = 60000,
    PATIENCE_MS = 3000,
    SURVIVES_ONE_IN = 32
};

static struct node *_Atomic queued;
static int channel[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static bool time_stands_still;

/* The runtime calls this too. The bound in time would hide a fault in the others. */
int clock_gettime(clockid_t clock, struct timespec *now) {
    *now = (struct timespec){0};
    return time_stands_still ? 0 : (int)syscall(SYS_clock_gettime, clock, now);
}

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

static void after_last_neighbour(void) {
    struct node *node = tread(WARM_UP, true);
    tread(WARM_UP, false);
    printf("dead-view %d\n", !is_open(node));
}

/* Frees most of `count` objects, but never all of a view. Returns an early one that was queued. */
static void *thin_out(size_t count, size_t size) {
    void **objects = opaque(malloc(count * sizeof *objects)), *early = NULL;
    for (size_t i = 0; i < count; i++)
        objects[i] = opaque(malloc(size));
    for (size_t i = 0; i < count; i++) {
        if (i % SURVIVES_ONE_IN == 0)
            continue;
        free(objects[i]);
        if (!early && i > count / 16 && is_open(objects[i]))
            early = objects[i];
    }
    CHECK(early);
    return early;
}

static void after_growth(void) {
    void *early = thin_out(4000, 1000);
    CHECK(is_open(early));
    for (int i = 0; i < 10000; i++)
        opaque(malloc(1000));
    printf("growth %d\n", !is_open(early));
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
    after_time();
    time_stands_still = true;
    after_fork();
    after_last_neighbour();
    after_growth();
    printf("bytes %d\n", !is_open(thin_out(4000, 10000)));
    printf("objects %d\n", !is_open(thin_out(300000, 16)));
    for (size_t i = 0; i < COUNT(waits); i++)
        after_wait(waits[i]);
    fflush(stdout);
    _exit(0);
}
