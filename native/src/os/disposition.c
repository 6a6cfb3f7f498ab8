#include "os/disposition.h"

#include "os/process.h"
#include "os/world.h"

signal_set owned_signals;
__thread signal_set believed_blocked;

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

void disposition_change(int signal, const struct sigaction *action, struct sigaction *old) {
    struct sigaction previous = dispositions[signal].programs;
    if (action && process_owns_memory()) {
        dispositions[signal].programs = *action;
        install(signal);
    }
    if (old)
        *old = previous;
}

static void reset_handler(int signal) {
    struct sigaction action = dispositions[signal].programs;
    action.sa_handler = SIG_DFL;
    disposition_change(signal, &action, NULL);
}

void disposition_enter_thread(void) {
    believed_blocked |=
        sys_signal_mask(SIG_UNBLOCK, owned_signals) & (owned_signals | MASK_WITNESS);
}

static void die_by(siginfo_t *info, ucontext_t *context, crash_witness *witness) {
    int signal = info->si_signo;
    if (signal_bit(signal) & FAULT_SIGNALS)
        witness(info, context);
    sys(SYS_rt_sigaction, signal, &(struct kernel_action){0}, NULL, sizeof(signal_set));
    sys(SYS_rt_tgsigqueueinfo, sys(SYS_getpid), sys(SYS_gettid), signal, info);
}

/* A wrong yes would end a correct program, so only a belief with a witness counts. */
static bool is_meant_to_be_blocked(int signal, const ucontext_t *context) {
    signal_set blocked = disposition_still_blocked(context->uc_sigmask.__val[0]);
    return blocked & signal_bit(signal) && blocked & MASK_WITNESS;
}

void disposition_pass_on(siginfo_t *info, ucontext_t *context, crash_witness *witness) {
    int signal = info->si_signo;
    struct sigaction action = dispositions[signal].programs;
    if (!is_handler(&action) || (info->si_code > 0 && is_meant_to_be_blocked(signal, context))) {
        /* A fault can be neither ignored nor blocked. */
        if (action.sa_handler == SIG_DFL || info->si_code > 0)
            die_by(info, context, witness);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        reset_handler(signal);
    signal_set mask = context->uc_sigmask.__val[0] | action.sa_mask.__val[0];
    if (!(action.sa_flags & SA_NODEFER))
        mask |= signal_bit(signal);
    sys_signal_mask(SIG_SETMASK, mask & ~signal_bit(STOP_SIGNAL));
    /* The kernel passes all three, with or without SA_SIGINFO. */
    action.sa_sigaction(signal, info, context);
}
