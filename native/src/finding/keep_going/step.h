/* Going on after a fault: shows a ghost of the page, runs the one instruction, and hides the ghost
 * again, so that the next stale access faults too. Called in signal handlers. The thread holds the
 * runtime lock from the fault until the trap. */
#pragma once

#include "finding/finding.h"

/* False if the program cannot go on. */
bool step_over(const struct finding *finding, ucontext_t *context);

/* False if the trap is not ours. */
bool step_on_trap(ucontext_t *context);

/* Ends the thread's step, if it is in one. */
void step_finish(ucontext_t *context);
