#include "process/fatal_signals.h"

#include "finding/finding.h"
#include "os/disposition.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/symbols.h"
#include "os/thread.h"
#include "os/world.h"
#include "process/finish.h"
#include "run/roster.h"
#include "trace/module.h"

#include <stdlib.h>
#include <sys/single_threaded.h>
#include <time.h>

#define BIT signal_bit
/* The others cannot be caught, do not end a process, or are glibc's own. */
#define FATAL_SIGNALS (~(BIT(SIGKILL) | HARMLESS_SIGNALS | BIT(STOP_SIGNAL - 1) | BIT(STOP_SIGNAL)))
#define CORE_SIGNALS (OWN_DOING_SIGNALS | BIT(SIGQUIT) | BIT(SIGXCPU) | BIT(SIGXFSZ))
#define CRASH_SIGNALS (FAULT_SIGNALS | BIT(SIGSYS))

enum {
    CATCHER_FLAGS = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
    /* How long a stuck thread can put off the end. */
    PATIENCE_SECONDS = 1,
    MS_PER_SECOND = 1000,
    DELIVERY_NS = 100 * 1000 * 1000,
};

static signal_set caught;
static bool has_stepped_aside;
/* A thread has the lock for the last checks, and will then end the process. */
static _Atomic bool is_dying;

/* What the program has set, for the signals where the kernel has a handler of ours. */
static struct meant {
    int default_flags;
    signal_set default_mask;
    void (*handler)(int, siginfo_t *, void *);
} meant[NSIG];

/* The runtime's tables are half changed, so this thread first has to finish with them. */
static void put_off(int signal) {
    struct sigevent reminder = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    reminder.sigev_value.sival_ptr = &caught;
    int timer = 0;
    runtime_raise_at_unlock(signal);
    if (sys(SYS_timer_create, CLOCK_MONOTONIC, &reminder, &timer) == 0)
        sys(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = PATIENCE_SECONDS},
            NULL);
}

static bool can_put_off(const siginfo_t *info) {
    bool is_reminder = info->si_code == SI_TIMER && info->si_value.sival_ptr == &caught;
    return roster_is_signed_in() && !is_reminder && !(BIT(info->si_signo) & OWN_DOING_SIGNALS);
}

/* The lock is never dropped again: a thread that goes on to exit must not get ahead of us. */
static bool lock_for_the_end(void) {
    if (runtime_lock_is_held())
        return false;
    /* The holder may be about to stop this thread. Last checks may take long, but do end. */
    sys_signal_mask(SIG_UNBLOCK, BIT(STOP_SIGNAL));
    while (!runtime_lock_within(PATIENCE_SECONDS * MS_PER_SECOND))
        if (!is_dying)
            return false;
    is_dying = true;
    return true;
}

static void die_by(const siginfo_t *info, ucontext_t *context) {
    int signal = info->si_signo;
    sys(SYS_rt_sigaction, signal, &(struct kernel_action){0}, NULL, sizeof(signal_set));
    bool is_sent =
        sys(SYS_rt_tgsigqueueinfo, sys(SYS_getpid), sys(SYS_gettid), signal, info) == 0 ||
        sys(SYS_tgkill, sys(SYS_getpid), sys(SYS_gettid), signal) == 0;
    /* A core should show the program's registers, so then the signal arrives as we return. */
    context->uc_sigmask.__val[0] = ~BIT(signal);
    if (!(BIT(signal) & CORE_SIGNALS))
        sys_signal_mask(SIG_SETMASK, ~BIT(signal));
    /* In a sandbox. The kernel kills for a fault whose signal is blocked, as it is in here. */
    if (signal == SIGSEGV && !(is_sent && seccomp_allows(SYS_rt_sigreturn)))
        (void)*(volatile char *)-PAGE;
}

void fatal_signals_die(siginfo_t *info, ucontext_t *context) {
    bool is_own_heap = process_owns_memory();
    if (is_own_heap && runtime_lock_is_held() && can_put_off(info)) {
        put_off(info->si_signo);
        return;
    }
    bool is_locked = is_own_heap && lock_for_the_end();
    if (BIT(info->si_signo) & CRASH_SIGNALS &&
        (is_locked || !is_own_heap || runtime_lock_is_held()))
        finding_note_crash(info, context);
    if (is_locked)
        finish_by_signal(context);
    else
        roster_explain(JOURNAL_SEAT_INTERRUPTED);
    die_by(info, context);
}

static void on_fatal_signal(int signal, siginfo_t *info, void *context) {
    (void)signal;
    fatal_signals_die(info, context);
}

static void catch_default(int signal, struct kernel_action program) {
    meant[signal].default_flags = (int)program.flags;
    meant[signal].default_mask = program.mask;
    sys_handle(signal, on_fatal_signal, CATCHER_FLAGS, ALL_SIGNALS);
}

/* Asking first would double the calls, which every process pays for. */
static void catch_if_default(int signal) {
    struct kernel_action old = sys_handle(signal, on_fatal_signal, CATCHER_FLAGS, ALL_SIGNALS);
    if (old.handler) {
        sys(SYS_rt_sigaction, signal, &old, NULL, sizeof old.mask);
        return;
    }
    meant[signal].default_flags = (int)old.flags;
    meant[signal].default_mask = old.mask;
}

static void let_go(int signal) {
    struct kernel_action action = {.flags = (unsigned)meant[signal].default_flags,
                                   .mask = meant[signal].default_mask};
    if (sys_action(signal).handler == on_fatal_signal)
        sys(SYS_rt_sigaction, signal, &action, NULL, sizeof action.mask);
}

void fatal_signals_catch(void) {
    /* The kernel spares the first process of a container every signal that it does not catch. */
    signal_set wanted = has_stepped_aside || process.pid == 1 ? 0 : FATAL_SIGNALS & ~owned_signals;
    signal_set changes = wanted ^ caught;
    if (!changes)
        return;
    signal_set mask = sys_signal_mask(SIG_BLOCK, changes);
    caught = wanted;
    for (; changes; changes &= changes - 1)
        (wanted ? catch_if_default : let_go)(__builtin_ctzll(changes) + 1);
    sys_signal_mask(SIG_SETMASK, mask);
}

void fatal_signals_step_aside(void) {
    if (!process_owns_memory())
        return;
    has_stepped_aside = true;
    fatal_signals_catch();
}

/* When its handler returns, abort sets the default action behind our back and raises again. */
static void finish_if_in_abort(void *context) {
    const struct link_map *libc = module_link_map((uintptr_t)NEXT(abort));
    uintptr_t start = (uintptr_t)NEXT(abort), size = symbols_defined_in(libc, "abort")->st_size;
    const struct stack *stack = stack_get(stack_of_fault(context));
    for (size_t i = 0; i < stack->depth; i++) {
        if (site_get(stack->frames[i])->address - start < size && lock_for_the_end()) {
            finish_by_signal(context);
            return;
        }
    }
}

/* Stands in for a handler after which the default action comes back unasked. */
static void before_handler(int signal, siginfo_t *info, void *context) {
    bool is_ours = caught & BIT(signal) && process_owns_memory();
    struct kernel_action now = is_ours ? sys_action(signal) : (struct kernel_action){0};
    if (is_ours && !now.handler)
        catch_default(signal, now);
    meant[signal].handler(signal, info, context);
    if (is_ours && signal == SIGABRT && caught && !runtime_lock_is_held())
        thread_call_with_room(finish_if_in_abort, context);
}

bool fatal_signals_concern(int signal, sighandler_t handler, int flags) {
    return signal > 0 && signal < NSIG && caught & BIT(signal) && handler != SIG_IGN &&
           (handler == SIG_DFL || flags & SA_RESETHAND || signal == SIGABRT);
}

sighandler_t fatal_signals_reveal(int signal, sighandler_t installed) {
    if ((void *)installed == (void *)on_fatal_signal)
        return SIG_DFL;
    return (void *)installed == (void *)before_handler ? (void *)meant[signal].handler : installed;
}

static struct sigaction disguise(int signal, struct sigaction action) {
    if (action.sa_handler != SIG_DFL) {
        meant[signal].handler = action.sa_sigaction;
        action.sa_sigaction = before_handler;
        return action;
    }
    meant[signal].default_flags = action.sa_flags | SA_RESTORER; /* as libc adds it */
    meant[signal].default_mask = action.sa_mask.__val[0] & ~(BIT(SIGKILL) | BIT(SIGSTOP));
    return (struct sigaction){
        .sa_sigaction = on_fatal_signal, .sa_flags = CATCHER_FLAGS, .sa_mask = {{ALL_SIGNALS}}};
}

int fatal_signals_change(action_changer *next, int signal, const struct sigaction *action,
                         struct sigaction *old) {
    if (signal <= 0 || signal >= NSIG)
        return next(signal, action, old);
    struct meant before = meant[signal];
    struct sigaction ours;
    if (action && fatal_signals_concern(signal, action->sa_handler, action->sa_flags) &&
        process_owns_memory()) {
        ours = disguise(signal, *action);
        action = &ours;
    }
    int result = next(signal, action, old);
    if (result == 0 && old && old->sa_sigaction == before_handler)
        old->sa_sigaction = before.handler;
    if (result == 0 && old && old->sa_sigaction == on_fatal_signal)
        *old = (struct sigaction){.sa_flags = before.default_flags,
                                  .sa_mask = {{before.default_mask}}};
    return result;
}

/* Without us the sender would die at once. Now another thread gets the signal, and needs time. */
void fatal_signals_await(int signal) {
    if (__libc_single_threaded || !fatal_signals_concern(signal, SIG_DFL, 0) ||
        sys_action(signal).handler != on_fatal_signal ||
        sys_signal_mask(SIG_BLOCK, 0) & BIT(signal))
        return;
    sys(SYS_nanosleep, &(struct timespec){.tv_nsec = DELIVERY_NS}, NULL);
    runtime_lock();
    runtime_unlock();
}
