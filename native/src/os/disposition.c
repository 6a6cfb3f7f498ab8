#include "os/disposition.h"

#include "os/disturbance.h"
#include "os/process.h"
#include "os/thread.h"
#include "os/world.h"

/* A siglongjmp or a handler's return changes the mask behind our back. Nobody blocks this signal
 * but with all the others, so it is noted in believed_blocked too, and shows when that is out of
 * date. */
#define WITNESS signal_bit(SIGSTKFLT)
/* In believed_blocked: it was we who blocked the witness, in place of a handler's own signal. */
#define WITNESS_IS_OURS signal_bit(SIGKILL)

signal_set owned_signals;
__thread signal_set believed_blocked;

/* Owned signals that were sent while they were believed blocked. Only the kernel can keep them
 * pending, so they are blocked in earnest until the program next looks at its signals. */
static __thread signal_set held;

static struct {
    void (*ours)(int, siginfo_t *, void *);
    struct sigaction programs;
} dispositions[SIGSEGV + 1];

static bool is_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* The program's handler runs inside ours, so ours must be on the stack that it expects. */
static void install(int signal) {
    const struct sigaction *action = &dispositions[signal].programs;
    unsigned long flags =
        is_handler(action) ? action->sa_flags & (SA_ONSTACK | SA_RESTART) : SA_ONSTACK | SA_RESTART;
    sys_handle(signal, dispositions[signal].ours, flags, ALL_SIGNALS & ~signal_bit(STOP_SIGNAL));
}

void disposition_take(int signal, void (*handler)(int, siginfo_t *, void *)) {
    struct kernel_action inherited = sys_action(signal);
    struct sigaction *action = &dispositions[signal].programs;
    action->sa_sigaction = inherited.handler;
    action->sa_flags = (int)inherited.flags;
    action->sa_mask.__val[0] = inherited.mask;
    dispositions[signal].ours = handler;
    owned_signals |= signal_bit(signal);
    install(signal);
}

static void set_in_kernel(int signal, sighandler_t handler) {
    struct kernel_action action = {.handler = (void *)handler};
    sys(SYS_rt_sigaction, signal, &action, NULL, sizeof action.mask);
}

void disposition_change(int signal, const struct sigaction *action, struct sigaction *old) {
    struct sigaction previous = dispositions[signal].programs;
    if (action && process_owns_memory()) {
        dispositions[signal].programs = *action;
        install(signal);
    } else if (action && (action->sa_handler == SIG_IGN) != (previous.sa_handler == SIG_IGN)) {
        /* The child of a vfork has nowhere to note it, and is about to exec. */
        set_in_kernel(signal, action->sa_handler == SIG_IGN ? SIG_IGN : SIG_DFL);
    }
    if (old)
        *old = previous;
}

static bool is_displaced(int signal) {
    void *handler = (void *)sys_action(signal).handler;
    return handler != (void *)dispositions[signal].ours && handler != SIG_DFL && handler != SIG_IGN;
}

/* Without a handler, a fault kills the process, and that is told. */
bool disposition_is_intact(void) {
    return !is_displaced(SIGSEGV) && !is_displaced(SIGBUS);
}

static void reset_handler(int signal) {
    struct sigaction action = dispositions[signal].programs;
    action.sa_handler = SIG_DFL;
    disposition_change(signal, &action, NULL);
}

/* What is left of believed_blocked, now that the kernel's mask is `actual`. */
static signal_set still_blocked(signal_set actual) {
    return believed_blocked & WITNESS & ~actual ? 0 : believed_blocked;
}

void disposition_enter_thread(void) {
    signal_set inherited = (owned_signals & ~held) | WITNESS;
    held = 0;
    believed_blocked |= sys_signal_mask(SIG_UNBLOCK, owned_signals) & inherited;
}

/* One that is still pending arrives again, and is then delivered or held anew. */
void disposition_after_sigwait(void) {
    signal_set released = held;
    held = 0;
    if (unlikely(released))
        sys_signal_mask(SIG_UNBLOCK, released);
}

static void believe(int how, signal_set asked, signal_set before) {
    signal_set after = how == SIG_SETMASK ? asked
                       : how == SIG_BLOCK ? before | asked
                                          : before & ~asked;
    if (asked & WITNESS)
        after &= ~WITNESS_IS_OURS;
    if (after & WITNESS_IS_OURS && !(after & owned_signals)) {
        sys_signal_mask(SIG_UNBLOCK, WITNESS);
        after = 0;
    }
    believed_blocked = after;
}

int disposition_change_mask(mask_changer *next, int how, const sigset_t *set, sigset_t *old) {
    signal_set asked = set ? set->__val[0] & (owned_signals | WITNESS) : 0;
    sigset_t open, unwanted;
    if (asked && how != SIG_UNBLOCK) {
        open = *set;
        open.__val[0] &= ~owned_signals;
        set = &open;
    }
    old = old ? old : &unwanted;
    int result = next(how, set, old);
    if (result != 0)
        return result;
    signal_set before = still_blocked(old->__val[0]);
    old->__val[0] |= before & owned_signals;
    if (before & WITNESS_IS_OURS)
        old->__val[0] &= ~WITNESS;
    if (set)
        believe(how, asked, before);
    disposition_after_sigwait();
    return 0;
}

signal_set disposition_open_mask(signal_set mask) {
    return mask & ~(owned_signals & ~held);
}

static bool is_ignored(int signal) {
    return owned_signals & signal_bit(signal) &&
           dispositions[signal].programs.sa_handler == SIG_IGN;
}

void disposition_before_start(void) {
    for (int signal = 1; signal <= SIGSEGV; signal++)
        if (is_ignored(signal) && sys_action(signal).handler == dispositions[signal].ours)
            set_in_kernel(signal, SIG_IGN);
    if (!(believed_blocked & owned_signals))
        return;
    believed_blocked = still_blocked(sys_signal_mask(SIG_BLOCK, 0));
    sys_signal_mask(SIG_BLOCK, believed_blocked & owned_signals);
    if (believed_blocked & WITNESS_IS_OURS)
        sys_signal_mask(SIG_UNBLOCK, WITNESS);
}

void disposition_after_start(void) {
    for (int signal = 1; signal <= SIGSEGV; signal++)
        if (is_ignored(signal) && process_owns_memory())
            install(signal);
    if (believed_blocked & WITNESS_IS_OURS)
        sys_signal_mask(SIG_BLOCK, WITNESS);
    if (believed_blocked & owned_signals)
        sys_signal_mask(SIG_UNBLOCK, believed_blocked & owned_signals & ~held);
}

static void hold(siginfo_t *info, ucontext_t *context) {
    int signal = info->si_signo;
    held |= signal_bit(signal);
    context->uc_sigmask.__val[0] |= signal_bit(signal);
    /* Only a thread that names itself may pass on a sender's details, even to the whole process. */
    if (info->si_code == SI_TKILL)
        sys(SYS_rt_tgsigqueueinfo, sys(SYS_getpid), sys(SYS_gettid), signal, info);
    else
        sys(SYS_rt_sigqueueinfo, sys(SYS_gettid), signal, info);
    disturbance_note(context);
}

/* The handler may never return, or may have the bug itself, so its signal is only believed to be
 * blocked. */
static void run_handler(const struct sigaction *action, siginfo_t *info, ucontext_t *context) {
    int signal = info->si_signo;
    signal_set outside = believed_blocked, actual = context->uc_sigmask.__val[0];
    signal_set mask = actual | action->sa_mask.__val[0];
    if (!(action->sa_flags & SA_NODEFER))
        mask |= signal_bit(signal);
    if (mask & owned_signals) {
        believed_blocked = still_blocked(actual) | (mask & owned_signals) | WITNESS |
                           (mask & WITNESS ? 0 : WITNESS_IS_OURS);
        mask |= WITNESS;
    }
    sys_signal_mask(SIG_SETMASK, disposition_open_mask(mask) & ~signal_bit(STOP_SIGNAL));
    /* The kernel passes all three, with or without SA_SIGINFO. */
    action->sa_sigaction(signal, info, context);
    believed_blocked = outside;
    if (held & ~actual) { /* the mask that we return to lets it in */
        sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
        held &= actual;
    }
}

void disposition_pass_on(siginfo_t *info, ucontext_t *context, default_action *die) {
    int signal = info->si_signo;
    struct sigaction action = dispositions[signal].programs;
    signal_set actual = context->uc_sigmask.__val[0], blocked = still_blocked(actual);
    bool is_fault = info->si_code > 0;
    /* If it is blocked in earnest and came all the same, a call such as sigsuspend let it in. */
    signal_set unwelcome = self.phase == THREAD_NEW ? owned_signals : blocked; /* not known yet */
    if (!is_fault && unwelcome & ~actual & signal_bit(signal)) {
        hold(info, context);
        return;
    }
    /* A wrong belief would end a correct program, so only one with a witness counts. */
    bool is_blocked = blocked & signal_bit(signal) && blocked & WITNESS;
    if (is_handler(&action) && !(is_fault && is_blocked)) {
        if (action.sa_flags & SA_RESETHAND)
            reset_handler(signal);
        run_handler(&action, info, context);
    } else if (is_fault || (action.sa_handler == SIG_DFL && sys(SYS_getpid) != 1)) {
        die(info, context); /* a fault can be neither ignored nor blocked */
    }
}
