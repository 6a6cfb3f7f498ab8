/* The handler for SIGSEGV and SIGBUS. */
#pragma once

#include "base/base.h"

#include <signal.h>

void fault_init(void);

/* A rescuer sees each fault first, in the handler. It returns true if it has mended the cause, and
 * the instruction then runs again. Add them at start-up. */
typedef bool fault_rescuer(const siginfo_t *info, ucontext_t *context);
void fault_add_rescuer(fault_rescuer *rescuer);
