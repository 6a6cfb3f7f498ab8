/* Calls that wait, and that any signal cuts short. When it was ours, they go on waiting for the
 * time that is left. */
#include "finding/finding.h"
#include "finding/libc/uses.h"
#include "os/disposition.h"
#include "os/symbols.h"
#include "process/idle.h"
#include "process/resume.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_US = 1000,
    NS_PER_MS = 1000 * 1000,
    NS_PER_S = 1000 * 1000 * 1000
};

static int ms_left(int timeout, uint64_t start) {
    uint64_t spent = (sys_monotonic_ns() - start) / NS_PER_MS;
    return timeout <= 0 ? timeout : timeout - (int)lesser(spent, timeout);
}

/* `*timeout` becomes what is left of it, kept in `rest`. */
static void deduct(const struct timespec **timeout, struct timespec *rest, uint64_t *start) {
    if (!*timeout)
        return;
    uint64_t now = sys_monotonic_ns(), spent = now - *start;
    *start = now;
    *rest = **timeout;
    rest->tv_sec -= spent / NS_PER_S;
    rest->tv_nsec -= spent % NS_PER_S;
    if (rest->tv_nsec < 0) {
        rest->tv_nsec += NS_PER_S;
        rest->tv_sec--;
    }
    if (rest->tv_sec < 0)
        *rest = (struct timespec){0};
    *timeout = rest;
}

/* A handler that runs during the wait must still be able to fault. */
static const sigset_t *open_mask(const sigset_t *mask, sigset_t *copy) {
    if (!mask || !sys_try_copy(copy, (uintptr_t)mask, sizeof(signal_set)))
        return mask;
    copy->__val[0] = disposition_open_mask(copy->__val[0]);
    return copy;
}

/* Returns `count`, which may be a failure. */
static NOINLINE long check_array(const char *name, const void *array, long count, size_t size,
                                 struct call caller) {
    struct libc_call call = {.name = name, .call = caller, .is_system = true};
    uses_bytes(&call, (uintptr_t)array, count < 0 ? 0 : bytes_of(count, size), ACCESS_WRITE);
    return count;
}

#define FILLS(name, array, count)                                                                  \
    check_array(name, array, count, sizeof *(array), THIS_CALL(ENTRY_NONE))

/* These are the bodies of the wrappers. `call` uses `timeout`, and `buffer` is its one argument
 * that is likely to be a heap object. */
#define WAIT(name, buffer, call, on_resume)                                                        \
    for (int saved_errno = errno;; errno = saved_errno) {                                          \
        resume_begin();                                                                            \
        int result = (call);                                                                       \
        if (likely(result >= 0))                                                                   \
            return result;                                                                         \
        if (errno == EFAULT)                                                                       \
            finding_check_argument((uintptr_t)(buffer), name, THIS_CALL(ENTRY_NONE));              \
        if (!resume_is_due(errno))                                                                 \
            return result;                                                                         \
        on_resume;                                                                                 \
    }

#define WAIT_MS(name, buffer, call)                                                                \
    int whole = timeout;                                                                           \
    uint64_t start = timeout > 0 ? sys_monotonic_ns() : 0;                                         \
    WAIT(name, buffer, call, timeout = ms_left(whole, start))

#define WAIT_TIMESPEC(name, buffer, call)                                                          \
    struct timespec rest;                                                                          \
    uint64_t start = timeout ? sys_monotonic_ns() : 0;                                             \
    WAIT(name, buffer, call, deduct(&timeout, &rest, &start))

#define OPEN(mask) open_mask(mask, &(sigset_t){0})

EXPORT int poll(struct pollfd *files, nfds_t count, int timeout) {
    idle_before_poll(files, count, timeout != 0);
    FILLS("poll", files, count);
    WAIT_MS("poll", files, NEXT(poll)(files, count, timeout));
}

EXPORT int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t room) {
    idle_before_poll(files, count, timeout != 0);
    FILLS("poll", files, count);
    WAIT_MS("poll", files, NEXT(__poll_chk)(files, count, timeout, room));
}

EXPORT int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                 const sigset_t *mask) {
    idle_before_poll(files, count, true);
    FILLS("ppoll", files, count);
    WAIT_TIMESPEC("ppoll", files, NEXT(ppoll)(files, count, timeout, OPEN(mask)));
}

EXPORT int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                       const sigset_t *mask, size_t room) {
    idle_before_poll(files, count, true);
    FILLS("ppoll", files, count);
    WAIT_TIMESPEC("ppoll", files, NEXT(__ppoll_chk)(files, count, timeout, OPEN(mask), room));
}

/* select itself leaves the remaining time in its argument. */
EXPORT int select(int count, fd_set *in, fd_set *out, fd_set *errors, struct timeval *timeout) {
    idle_before_wait(true);
    WAIT("select", in ? in : out, NEXT(select)(count, in, out, errors, timeout), (void)0);
}

EXPORT int pselect(int count, fd_set *in, fd_set *out, fd_set *errors,
                   const struct timespec *timeout, const sigset_t *mask) {
    idle_before_wait(true);
    WAIT_TIMESPEC("pselect", in ? in : out,
                  NEXT(pselect)(count, in, out, errors, timeout, OPEN(mask)));
}

EXPORT int epoll_wait(int file, struct epoll_event *events, int most, int timeout) {
    idle_before_events(file, timeout != 0);
    WAIT_MS("epoll_wait", events,
            FILLS("epoll_wait", events, NEXT(epoll_wait)(file, events, most, timeout)));
}

EXPORT int epoll_pwait(int file, struct epoll_event *events, int most, int timeout,
                       const sigset_t *mask) {
    idle_before_events(file, timeout != 0);
    WAIT_MS(
        "epoll_pwait", events,
        FILLS("epoll_pwait", events, NEXT(epoll_pwait)(file, events, most, timeout, OPEN(mask))));
}

EXPORT int epoll_pwait2(int file, struct epoll_event *events, int most,
                        const struct timespec *timeout, const sigset_t *mask) {
    idle_before_events(file, true);
    WAIT_TIMESPEC(
        "epoll_pwait2", events,
        FILLS("epoll_pwait2", events, NEXT(epoll_pwait2)(file, events, most, timeout, OPEN(mask))));
}

EXPORT int sigsuspend(const sigset_t *mask) {
    idle_before_wait(true);
    WAIT("sigsuspend", mask, NEXT(sigsuspend)(OPEN(mask)), (void)0);
}

EXPORT extern __typeof__(sigsuspend) __sigsuspend __attribute__((alias("sigsuspend"), nonnull));

static int after_sigwait(int result) {
    disposition_after_sigwait();
    return result;
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    idle_before_wait(true);
    WAIT_TIMESPEC("sigtimedwait", info, after_sigwait(NEXT(sigtimedwait)(set, info, timeout)));
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    idle_before_wait(true);
    WAIT("sigwaitinfo", info, after_sigwait(NEXT(sigwaitinfo)(set, info)), (void)0);
}

EXPORT int sigwait(const sigset_t *set, int *signal) {
    idle_before_wait(true);
    return after_sigwait(NEXT(sigwait)(set, signal));
}

EXPORT
int semtimedop(int id, struct sembuf *operations, size_t count, const struct timespec *timeout) {
    idle_before_wait(true);
    WAIT_TIMESPEC("semtimedop", operations, NEXT(semtimedop)(id, operations, count, timeout));
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                           struct timespec *remaining) {
    idle_before_wait(true);
    for (struct timespec rest;;) {
        resume_begin();
        int error = NEXT(clock_nanosleep)(clock, flags, time, remaining ? remaining : &rest);
        if (!resume_is_due(error))
            return error;
        if (!(flags & TIMER_ABSTIME))
            time = remaining ? remaining : &rest;
    }
}

/* libc's own versions of these call each other directly, and would pass the wrapper above by. */
EXPORT int nanosleep(const struct timespec *time, struct timespec *remaining) {
    idle_before_wait(true);
    struct timespec rest, *left = remaining ? remaining : &rest;
    WAIT("nanosleep", time, NEXT(nanosleep)(time, left), time = left);
}

EXPORT int thrd_sleep(const struct timespec *time, struct timespec *remaining) {
    enum {
        INTERRUPTED = -1,
        FAILED = -2
    };
    int error = clock_nanosleep(CLOCK_REALTIME, 0, time, remaining);
    return !error ? 0 : error == EINTR ? INTERRUPTED : FAILED;
}

EXPORT int usleep(useconds_t time) {
    idle_before_wait(true);
    uint64_t ns = (uint64_t)time * NS_PER_US;
    struct timespec rest = {ns / NS_PER_S, ns % NS_PER_S};
    resume_begin();
    uint64_t start = sys_monotonic_ns();
    int saved_errno = errno, result = NEXT(usleep)(time);
    if (result == 0 || !resume_is_due(errno))
        return result;
    errno = saved_errno;
    deduct(&(const struct timespec *){&rest}, &rest, &start);
    return nanosleep(&rest, NULL);
}

EXPORT unsigned sleep(unsigned seconds) {
    idle_before_wait(true);
    struct timespec rest = {seconds, 0};
    resume_begin();
    uint64_t start = sys_monotonic_ns();
    int saved_errno = errno;
    unsigned left = NEXT(sleep)(seconds);
    if (!resume_is_due(errno))
        return left;
    errno = saved_errno;
    deduct(&(const struct timespec *){&rest}, &rest, &start);
    return nanosleep(&rest, &rest) == 0 ? 0 : (unsigned)rest.tv_sec;
}
