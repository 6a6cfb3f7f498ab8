/* Every way to set a signal's action or stack through libc. The fault signals stay ours, and fatal
 * ones stay caught, while the program sees what it asked for. */
#include "os/disposition.h"
#include "os/symbols.h"
#include "os/thread_table.h"
#include "process/allocator.h"
#include "process/fatal_signals.h"
#include "run/roster.h"

#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Two of the kernel's frames with AVX-512, as the thread may be stopped in our handler. */
#define LEAST_SIGNAL_STACK (8 * KIB)

/* The owned signals that each handler's mask was meant to have. */
static signal_set meant_masks[NSIG];

static bool is_owned(int signal) {
    object_enter_thread();
    return signal > 0 && signal < NSIG && owned_signals & signal_bit(signal);
}

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    if (is_owned(signal)) {
        disposition_change(signal, action, old);
        return 0;
    }
    struct sigaction open;
    signal_set meant = action ? action->sa_mask.__val[0] & owned_signals : 0;
    if (meant) {
        open = *action;
        open.sa_mask.__val[0] &= ~meant;
    }
    int result = fatal_signals_change(NEXT(sigaction), signal, meant ? &open : action, old);
    if (result == 0 && old)
        old->sa_mask.__val[0] |= meant_masks[signal];
    if (result == 0 && action)
        meant_masks[signal] = meant;
    return result;
}

EXPORT extern __typeof__(sigaction) __sigaction __attribute__((alias("sigaction"), nothrow, leaf));

static sighandler_t set_by_sigaction(int signal, sighandler_t handler, int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    if (flags & SA_RESTART)
        sigaddset(&action.sa_mask, signal);
    return sigaction(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

typedef sighandler_t signal_setter(int, sighandler_t);

/* Only libc's own knows what siginterrupt has asked for. */
static sighandler_t set_handler(signal_setter *next, int signal, sighandler_t handler, int flags) {
    if ((is_owned(signal) || fatal_signals_concern(signal, handler, flags)) && handler != SIG_ERR)
        return set_by_sigaction(signal, handler, flags);
    return fatal_signals_reveal(signal, next(signal, handler));
}

#define SIGNAL_SETTER(name, flags)                                                                 \
    EXPORT sighandler_t name(int number, sighandler_t handler) {                                   \
        return set_handler(NEXT_AS(signal_setter *, #name), number, handler, flags);               \
    }

SIGNAL_SETTER(signal, SA_RESTART)
SIGNAL_SETTER(bsd_signal, SA_RESTART)
SIGNAL_SETTER(ssignal, SA_RESTART)
SIGNAL_SETTER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SIGNAL_SETTER(__sysv_signal, SA_RESETHAND | SA_NODEFER)

EXPORT int sigignore(int signal) {
    return set_by_sigaction(signal, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

EXPORT sighandler_t sigset(int signal, sighandler_t handler) {
    sigset_t one = {0}, before;
    struct sigaction old;
    bool holds = handler == SIG_HOLD;
    if (sigaddset(&one, signal) < 0 ||
        sigaction(signal, holds ? NULL : &(struct sigaction){.sa_handler = handler}, &old) < 0 ||
        sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &one, &before) < 0)
        return SIG_ERR;
    return sigismember(&before, signal) ? SIG_HOLD : old.sa_handler;
}

/* Our signal stack is there whenever the program has none, and looks like none. */
EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    object_enter_thread();
    stack_t ours = thread_signal_stack();
    int result = NEXT(sigaltstack)(stack, old);
    if (result != 0 || !ours.ss_sp)
        return result;
    if (stack)
        thread_table_note_signal_stack(stack);
    if (stack && stack->ss_flags & SS_DISABLE)
        sys(SYS_sigaltstack, &ours, NULL);
    else if (stack && stack->ss_size < LEAST_SIGNAL_STACK)
        fatal_signals_step_aside();
    if (old && old->ss_sp == ours.ss_sp)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return 0;
}

EXPORT int kill(pid_t pid, int signal) {
    int result = NEXT(kill)(pid, signal);
    if (result != 0 || !signal || signal_bit(signal) & HARMLESS_SIGNALS)
        return result;
    if (pid == 0 || pid == sys(SYS_getpid) || (pid < 0 && pid == -sys(SYS_getpgid, 0)))
        fatal_signals_await(signal);
    else if (pid > 0)
        roster_note_signalled(pid);
    return 0;
}
