/* Every way to set a thread's signal mask through libc. The fault signals stay unblocked, while the
 * program sees what it asked for. waits.c has the calls that set one while they wait. */
#include "os/disposition.h"
#include "os/symbols.h"
#include "process/allocator.h"

#include <pthread.h>
#include <ucontext.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    object_enter_thread();
    return disposition_change_mask(NEXT(sigprocmask), how, set, old);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    object_enter_thread();
    return disposition_change_mask(NEXT(pthread_sigmask), how, set, old);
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

EXPORT int siggetmask(void) {
    return change_short_mask(SIG_BLOCK, 0);
}

static int change_one(int how, int signal) {
    sigset_t one = {0};
    return sigaddset(&one, signal) < 0 ? -1 : sigprocmask(how, &one, NULL);
}

EXPORT int sighold(int signal) {
    return change_one(SIG_BLOCK, signal);
}

EXPORT int sigrelse(int signal) {
    return change_one(SIG_UNBLOCK, signal);
}

/* X/Open's sigpause takes a signal to let in, and BSD's a whole mask. */
EXPORT int __sigpause(int signal_or_mask, int is_signal) {
    sigset_t mask = {{(unsigned)signal_or_mask}};
    if (is_signal &&
        (sigprocmask(SIG_BLOCK, NULL, &mask) < 0 || sigdelset(&mask, signal_or_mask) < 0))
        return -1;
    return sigsuspend(&mask);
}

EXPORT int __xpg_sigpause(int signal) {
    return __sigpause(signal, true);
}

EXPORT int bsd_sigpause(int mask) SYMBOL_NAME("sigpause");

int bsd_sigpause(int mask) {
    return __sigpause(mask, false);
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
