/* We own the fault signals, and the program must not notice: what it asks for is kept here, and
 * every signal that is not ours is passed on as the kernel would have delivered it. */
#pragma once

#include "os/sys.h"

#include <ucontext.h>

/* The signals that we own, and so keep unblocked. Empty until disposition_take. */
extern signal_set owned_signals;

/* Those of them that the program believes this thread to have blocked. */
extern __thread signal_set believed_blocked;

/* A longjmp or a handler's return changes the mask behind our back. Nobody blocks this signal but
 * with all the others, so it is noted in believed_blocked too, and shows when that is out of date.
 */
#define MASK_WITNESS signal_bit(SIGSTKFLT)

/* What is left of believed_blocked, now that the kernel's mask is `actual`. */
INLINE signal_set disposition_still_blocked(signal_set actual) {
    return believed_blocked & MASK_WITNESS & ~actual ? 0 : believed_blocked;
}

void disposition_take(int signal, void (*handler)(int, siginfo_t *, void *));

/* sigaction, for a signal that we own. */
void disposition_change(int signal, const struct sigaction *action, struct sigaction *old);

/* Unblocks the owned signals for a thread that was started with them blocked. */
void disposition_enter_thread(void);

/* Called when a fault signal is about to kill the process. */
typedef void crash_witness(const siginfo_t *info, const ucontext_t *context);

/* Runs the program's handler, or arranges the default action for when our handler returns. */
void disposition_pass_on(siginfo_t *info, ucontext_t *context, crash_witness *witness);
