/* Threads wait in each blocking call while the world is stopped again and again.
 *
 * No wait may fail, end early or be stretched for ever: the main thread allocates until the timed
 * ones are over, and then ends the others. Prints the calls that misbehaved. */
#include "../testing.h"

#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <time.h>

enum {
    WAIT_MS = 300,
    WAIT_US = WAIT_MS * 1000,
    WAIT_NS = WAIT_US * 1000
};

#define SPAN (&(struct timespec){.tv_nsec = WAIT_NS})
#define EVENT (&(struct epoll_event){0})

static sigset_t only_usr1;
static sigset_t none;
static int wake_pipe[2];
static sem_t wake_semaphore;
static __thread volatile sig_atomic_t signalled;
static atomic_int timed_waits;

static bool socket_times_out(void) {
    int pair[2];
    char byte = 0;
    struct timeval limit = {.tv_usec = WAIT_US};
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    return recv(pair[0], &byte, 1, 0) == -1 && errno == EAGAIN;
}

static bool semaphore_times_out(void) {
    sem_t never;
    struct timespec deadline;
    sem_init(&never, 0, 0);
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec++;
    return sem_clockwait(&never, CLOCK_MONOTONIC, &deadline) == -1 && errno == ETIMEDOUT;
}

static bool is_signalled_after(int result) {
    return result == -1 && errno == EINTR && signalled;
}

static bool pause_until_signalled(void) {
    pthread_sigmask(SIG_UNBLOCK, &only_usr1, NULL);
    return signalled || is_signalled_after(pause());
}

#define TIMED(X)                                                                                   \
    X(sleep, sleep(1) == 0)                                                                        \
    X(usleep, usleep(WAIT_US) == 0)                                                                \
    X(nanosleep, nanosleep(SPAN, NULL) == 0)                                                       \
    X(clock_nanosleep, clock_nanosleep(CLOCK_MONOTONIC, 0, SPAN, NULL) == 0)                       \
    X(poll, poll(NULL, 0, WAIT_MS) == 0)                                                           \
    X(ppoll, ppoll(NULL, 0, SPAN, &none) == 0)                                                     \
    X(select, select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = WAIT_US}) == 0)             \
    X(pselect, pselect(0, NULL, NULL, NULL, SPAN, &none) == 0)                                     \
    X(epoll_wait, epoll_wait(epoll_create1(0), EVENT, 1, WAIT_MS) == 0)                            \
    X(epoll_pwait, epoll_pwait(epoll_create1(0), EVENT, 1, WAIT_MS, &none) == 0)                   \
    X(sigtimedwait, sigtimedwait(&only_usr1, NULL, SPAN) == -1 && errno == EAGAIN)                 \
    X(sem_clockwait, semaphore_times_out())                                                        \
    X(recv, socket_times_out())

#define ENDLESS(X)                                                                                 \
    X(read, read(wake_pipe[0], (char[1]){0}, 1) == 0)                                              \
    X(endless_poll, poll(&(struct pollfd){.fd = wake_pipe[0]}, 1, -1) == 1)                        \
    X(sem_wait, sem_wait(&wake_semaphore) == 0)                                                    \
    X(sigwaitinfo, sigwaitinfo(&only_usr1, NULL) == SIGUSR1)                                       \
    X(sigsuspend, is_signalled_after(sigsuspend(&none)))                                           \
    X(pause, pause_until_signalled())

#define DEFINE(name, succeeds)                                                                     \
    static bool in_##name(void) {                                                                  \
        return succeeds;                                                                           \
    }
TIMED(DEFINE)
ENDLESS(DEFINE)

#define TIMED_ENTRY(name, succeeds) {#name, in_##name, true},
#define ENDLESS_ENTRY(name, succeeds) {#name, in_##name, false},
static struct wait {
    const char *name;
    bool (*succeeds)(void);
    bool timed;
    pthread_t thread;
} waits[] = {TIMED(TIMED_ENTRY) ENDLESS(ENDLESS_ENTRY)};

static long now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *run_wait(void *argument) {
    const long clock_tick_ms = 10;
    struct wait *wait = argument;
    long start = now_ms();
    if (!wait->succeeds()) {
        printf("%s failed: %s\n", wait->name, strerror(errno));
    } else if (wait->timed && now_ms() - start < WAIT_MS - clock_tick_ms) {
        printf("%s ended early\n", wait->name);
    }
    timed_waits -= wait->timed;
    return NULL;
}

static void on_usr1(int number) {
    signalled = true;
}

int main(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sigaddset(&only_usr1, SIGUSR1);
    signal(SIGUSR1, on_usr1);
    CHECK(pipe(wake_pipe) == 0 && sem_init(&wake_semaphore, 0, 0) == 0);
    for (size_t i = 0; i < COUNT(waits); i++) {
        timed_waits += waits[i].timed;
        waits[i].thread = start_thread(run_wait, &waits[i]);
    }

    const long patience_ms = 60 * 1000;
    for (long start = now_ms(); timed_waits > 0; usleep(5000)) {
        CHECK(now_ms() - start < patience_ms);
        churn(500, 24);
    }
    close(wake_pipe[1]);
    sem_post(&wake_semaphore);
    for (size_t i = 0; i < COUNT(waits); i++) {
        pthread_kill(waits[i].thread, SIGUSR1);
        join(waits[i].thread);
    }
    return 0;
}
