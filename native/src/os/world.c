#include "os/world.h"

#include "os/check.h"
#include "os/disturbance.h"
#include "os/process.h"
#include "os/region.h"
#include "os/sys.h"
#include "os/tasks.h"
#include "os/thread.h"

#include <linux/futex.h>
#include <sys/single_threaded.h>
#include <time.h>

enum {
    ABSENT,
    ASKED,
    PARKING,
    PARKED
};

enum {
    /* In si_errno: tells our requests from glibc's. */
    REQUEST_PARK = 0x647a01,
    REQUEST_RESCUE = 0x647a02,

    POLL_NS = 5 * 1000 * 1000,
    /* A thread that takes longer has blocked the signal, or is stuck in the kernel. */
    PATIENCE_POLLS = 1000,
    PATIENCE_POLLS_IN_A_HURRY = 200,
    PATIENCE_POLLS_AFTER_FAILURE = 20,
};

static size_t thread_count;
static _Atomic int epoch;
static int stopper;
static void (*volatile deadlock_rescue)(void);
static void (*on_tick)(void);
static int tick_timer = -1;
static long ticking_pid;
static struct kernel_action glibc_action;
static bool failed_before, is_stopped, is_in_a_hurry;

static struct parked_thread *threads(void) {
    return region_table(REGION_PARKED);
}

static long send_request(int tid, int request, size_t index) {
    siginfo_t info = {.si_signo = STOP_SIGNAL, .si_errno = request, .si_code = SI_QUEUE};
    info.si_value.sival_int = (int)index;
    return sys(SYS_rt_tgsigqueueinfo, process.pid, tid, STOP_SIGNAL, &info);
}

static long wait_briefly(_Atomic int *word, int value) {
    struct timespec timeout = {.tv_nsec = POLL_NS};
    return sys(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, &timeout);
}

static bool is_first_parked(const struct parked_thread *thread) {
    const struct parked_thread *first = threads();
    while (first < thread && first->state != PARKED)
        first++;
    return first == thread;
}

static void park(struct parked_thread *thread, const ucontext_t *context) {
    int now = epoch, expected = ASKED;
    if (thread->tid != sys(SYS_gettid) ||
        !atomic_compare_exchange_strong(&thread->state, &expected, PARKING))
        return; /* a request that was given up */
    thread->number = thread_number();
    thread->context = context;
    thread->storage = (uintptr_t)&self;
    thread->state = PARKED;
    sys(SYS_futex, &thread->state, FUTEX_WAKE_PRIVATE, 1);
    while (epoch == now)
        if (wait_briefly(&epoch, now) == -ETIMEDOUT && deadlock_rescue && is_first_parked(thread) &&
            tasks_is_asleep(stopper))
            send_request(stopper, REQUEST_RESCUE, 0);
}

static void on_request(int signal, siginfo_t *info, void *context) {
    if (info->si_code == SI_QUEUE && info->si_errno == REQUEST_PARK) {
        park(&threads()[info->si_value.sival_int], context);
        disturbance_note(context);
    } else if (info->si_code == SI_QUEUE && info->si_errno == REQUEST_RESCUE) {
        if (deadlock_rescue && stopper == sys(SYS_gettid) &&
            context_restarts_syscall(context, SYS_futex))
            deadlock_rescue();
    } else if (info->si_code == SI_TIMER && on_tick) {
        on_tick();
        disturbance_note(context);
    } else if (glibc_action.flags & SA_SIGINFO) {
        glibc_action.handler(signal, info, context);
    }
}

/* glibc installs its handler with the first thread, so ours goes in late. */
static void install_handler(void) {
    struct kernel_action current = sys_action(STOP_SIGNAL);
    if (current.handler == on_request)
        return;
    glibc_action = current;
    sys_handle(STOP_SIGNAL, on_request, SA_RESTART | SA_ONSTACK, ALL_SIGNALS);
}

static bool is_known(int tid) {
    /* The list comes in the same order each time. */
    static size_t next;
    for (size_t tried = 0; tried < thread_count; tried++, next++)
        if (threads()[next %= thread_count].tid == tid)
            return true;
    return false;
}

static bool ask(int tid) {
    if (tid == stopper || is_known(tid))
        return true;
    if (!region_grow(REGION_PARKED, (thread_count + 1) * sizeof(struct parked_thread)))
        return false;
    struct parked_thread *thread = &threads()[thread_count];
    thread->tid = tid;
    thread->context = NULL;
    thread->state = ASKED;
    long result = send_request(tid, REQUEST_PARK, thread_count++);
    if (result == -ESRCH)
        thread->state = ABSENT;
    return result == 0 || result == -ESRCH;
}

static bool give_up(struct parked_thread *thread) {
    int expected = ASKED;
    return atomic_compare_exchange_strong(&thread->state, &expected, ABSENT);
}

static bool await(struct parked_thread *thread) {
    int patience = failed_before   ? PATIENCE_POLLS_AFTER_FAILURE
                   : is_in_a_hurry ? PATIENCE_POLLS_IN_A_HURRY
                                   : PATIENCE_POLLS;
    for (int state; (state = thread->state) == ASKED || state == PARKING;) {
        if (wait_briefly(&thread->state, state) != -ETIMEDOUT)
            continue;
        if (!tasks_runs_program(thread->tid))
            give_up(thread);
        else if (--patience <= 0 && give_up(thread))
            return false;
    }
    return true;
}

/* A thread may start another before it stops, so go round until there is no new one. */
static bool stop_all(void) {
    size_t awaited = 0;
    do {
        for (; awaited < thread_count; awaited++)
            if (!await(&threads()[awaited]))
                return false;
        if (!tasks_each(ask))
            return false;
    } while (awaited < thread_count);
    return true;
}

bool world_stop(void) {
    ASSERT_LOCKED();
    thread_count = 0;
    if (__libc_single_threaded)
        return is_stopped = true;
    stopper = (int)sys(SYS_gettid);
    install_handler();
    failed_before = !seccomp_allows(SYS_rt_sigreturn) || !stop_all();
    if (failed_before)
        world_resume();
    return is_stopped = !failed_before;
}

void world_resume(void) {
    ASSERT_LOCKED();
    is_stopped = false;
    if (!thread_count)
        return;
    for (size_t i = 0; i < thread_count; i++)
        if (!give_up(&threads()[i]))
            await(&threads()[i]);
    world_forget();
    epoch++;
    sys(SYS_futex, &epoch, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool world_is_stopped(void) {
    return is_stopped;
}

const struct parked_thread *world_threads(size_t *count) {
    *count = thread_count;
    return threads();
}

void world_on_deadlock(void (*rescue)(void)) {
    deadlock_rescue = rescue;
}

void world_tick(void (*tick)(void), long interval_ns) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = STOP_SIGNAL};
    struct itimerspec period = {{.tv_nsec = interval_ns}, {.tv_nsec = interval_ns}};
    if (!seccomp_allows(SYS_rt_sigreturn))
        return;
    on_tick = tick;
    ticking_pid = process.pid;
    install_handler();
    if (sys(SYS_timer_create, CLOCK_PROCESS_CPUTIME_ID, &event, &tick_timer) == 0)
        sys(SYS_timer_settime, tick_timer, 0, &period, NULL);
}

void world_end_ticks(void) {
    if (tick_timer >= 0 && ticking_pid == process.pid)
        sys(SYS_timer_delete, tick_timer);
    tick_timer = -1;
}

void world_hurry(void) {
    is_in_a_hurry = true;
}

void world_forget(void) {
    is_stopped = false;
    thread_count = 0;
    deadlock_rescue = NULL;
}
