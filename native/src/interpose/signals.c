/* Keeps the fault signals ours and unblocked, while the program sees what it asked for. */
#include "os/disposition.h"
#include "os/symbols.h"
#include "process/allocator.h"

#include <pthread.h>
#include <ucontext.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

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
    int result = NEXT(sigaction)(signal, meant ? &open : action, old);
    if (result == 0 && old)
        old->sa_mask.__val[0] |= meant_masks[signal];
    if (result == 0 && action)
        meant_masks[signal] = meant;
    return result;
}

typedef sighandler_t signal_setter(int, sighandler_t);

static sighandler_t set_handler(signal_setter *next, int signal, sighandler_t handler, int flags) {
    if (!is_owned(signal) || handler == SIG_ERR || handler == SIG_HOLD)
        return next(signal, handler);
    struct sigaction old;
    disposition_change(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &old);
    return old.sa_handler;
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
SIGNAL_SETTER(sigset, 0)

typedef int mask_changer(int, const sigset_t *, sigset_t *);

static int change_mask(mask_changer *next, int how, const sigset_t *set, sigset_t *old) {
    object_enter_thread();
    signal_set asked = set ? set->__val[0] & (owned_signals | MASK_WITNESS) : 0;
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
    signal_set before = disposition_still_blocked(old->__val[0]);
    old->__val[0] |= before;
    if (set)
        believed_blocked = how == SIG_SETMASK ? asked
                           : how == SIG_BLOCK ? before | asked
                                              : before & ~asked;
    return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    return change_mask(NEXT(sigprocmask), how, set, old);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    return change_mask(NEXT(pthread_sigmask), how, set, old);
}

/* BSD's calls, which dash still uses, have the first 32 signals in an int. */
static int change_short_mask(int how, int mask) {
    sigset_t set = {{(unsigned)mask}}, old;
    return sigprocmask(how, &set, &old) == 0 ? (int)old.__val[0] : -1;
}

EXPORT int sigblock(int mask) {
    return change_short_mask(SIG_BLOCK, mask);
}

EXPORT int sigsetmask(int mask) {
    return change_short_mask(SIG_SETMASK, mask);
}

/* A context brings its own mask. One that libc saved never has the owned signals, so only a mask
 * that the program filled in is changed. */
static const ucontext_t *with_open_mask(const ucontext_t *context) {
    if (unlikely(context->uc_sigmask.__val[0] & owned_signals))
        ((ucontext_t *)context)->uc_sigmask.__val[0] &= ~owned_signals;
    return context;
}

EXPORT int setcontext(const ucontext_t *context) {
    return NEXT(setcontext)(with_open_mask(context));
}

/* A tail call, so that the context that is saved is the caller's. */
EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *context) {
    return NEXT(swapcontext)(saved, with_open_mask(context));
}

/* Our signal stack is there whenever the program has none, and looks like none. */
EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    object_enter_thread();
    stack_t ours = thread_signal_stack();
    int result = NEXT(sigaltstack)(stack, old);
    if (result != 0 || !ours.ss_sp)
        return result;
    if (stack && stack->ss_flags & SS_DISABLE)
        sys(SYS_sigaltstack, &ours, NULL);
    if (old && old->ss_sp == ours.ss_sp)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return 0;
}
