#include "os/disturbance.h"

#include "os/process.h"
#include "os/sys.h"
#include "os/thread.h"
#include "os/world.h"

/* A signal of the program's that came meanwhile would have ended the call anyway. Any thread could
 * still take it, so it is moved to this one, which is about to say that it was interrupted. */
static bool claim_handled_signal(signal_set blocked) {
    signal_set pending = 0;
    sys(SYS_rt_sigpending, &pending, sizeof pending);
    pending &= ~blocked & ~signal_bit(STOP_SIGNAL);
    for (; pending; pending &= pending - 1) {
        int signal = __builtin_ctzll(pending) + 1;
        void *handler = (void *)sys_action(signal).handler;
        signal_set wanted = signal_bit(signal);
        siginfo_t info;
        struct timespec no_wait = {0};
        if (handler != (void *)SIG_DFL && handler != (void *)SIG_IGN &&
            sys(SYS_rt_sigtimedwait, &wanted, &info, &no_wait, sizeof wanted) == signal) {
            sys(SYS_rt_tgsigqueueinfo, process.pid, sys(SYS_gettid), signal, &info);
            return true;
        }
    }
    return false;
}

void disturbance_note(const ucontext_t *context) {
    long result;
    if (!context_syscall_result(context, &result) || (result != -EINTR && result <= 0))
        return;
    if (claim_handled_signal(context->uc_sigmask.__val[0]))
        self.disturbance = UNDISTURBED;
    else
        self.disturbance = result == -EINTR ? DISTURBED_EINTR : DISTURBED_SHORT;
}
