/* We own the fault signals, and the program must not notice: what it asks for is kept here, and
 * every signal that is not ours is passed on as the kernel would have delivered it. */
#pragma once

#include "os/sys.h"

#include <ucontext.h>

/* The signals that we own, and so keep unblocked. Empty until disposition_take. */
extern signal_set owned_signals;

/* What the program believes this thread to have blocked of them. A new thread inherits it. */
extern __thread signal_set believed_blocked;

void disposition_take(int signal, void (*handler)(int, siginfo_t *, void *));

/* sigaction, for a signal that we own. */
void disposition_change(int signal, const struct sigaction *action, struct sigaction *old);

/* False if a raw system call has put a handler of the program's in place of ours. */
bool disposition_is_intact(void);

/* sigprocmask, by way of `next`. */
typedef int mask_changer(int how, const sigset_t *set, sigset_t *old);
int disposition_change_mask(mask_changer *next, int how, const sigset_t *set, sigset_t *old);

/* The mask to give the kernel in place of `mask`, for the time of one call. */
signal_set disposition_open_mask(signal_set mask);

/* After the thread may have taken a pending signal. */
void disposition_after_sigwait(void);

/* Unblocks the owned signals for a thread that was started with them blocked. */
void disposition_enter_thread(void);

/* Between these, the kernel has what a new program must inherit: the signals that this one
 * believes to be blocked or ignored. */
void disposition_before_start(void);
void disposition_after_start(void);

/* Arranges the signal's default action, for when our handler returns. */
typedef void default_action(siginfo_t *info, ucontext_t *context);

/* Does with the signal what the program has asked for. */
void disposition_pass_on(siginfo_t *info, ucontext_t *context, default_action *die);
