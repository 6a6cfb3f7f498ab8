/* Catches the signals whose default action would end the process, to run the last checks first.
 * Neither the program nor its parent must be able to tell. Where that cannot be kept up we step
 * aside, and a death by signal then shows as unchecked. */
#pragma once

#include "os/sys.h"

#include <ucontext.h>

/* At start-up and in a forked child. */
void fatal_signals_catch(void);

/* For good. */
void fatal_signals_step_aside(void);

/* Runs the last checks, and has the process die of the signal when the handler returns. */
void fatal_signals_die(siginfo_t *info, ucontext_t *context);

/* Whether setting this action has to go through fatal_signals_change. */
bool fatal_signals_concern(int signal, sighandler_t handler, int flags);

/* sigaction by way of `next`, for a signal that is not in owned_signals. */
typedef int action_changer(int signal, const struct sigaction *action, struct sigaction *old);
int fatal_signals_change(action_changer *next, int signal, const struct sigaction *action,
                         struct sigaction *old);

/* The program's handler, given the one that the kernel had. */
sighandler_t fatal_signals_reveal(int signal, sighandler_t installed);

/* After the program has sent a signal that may be for its own process. */
void fatal_signals_await(int signal);
