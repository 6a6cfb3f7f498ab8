/* The handler for SIGSEGV and SIGBUS. */
#pragma once

#include "os/disposition.h"

#include "base/base.h"

#include <signal.h>

/* `on_death` is for a signal that is no finding, and that the program does not handle. */
void fault_init(default_action *on_death);

/* Calls function(argument), and returns false if a fault ended it. Every signal is then blocked. */
bool fault_try(void (*function)(void *), void *argument);

/* A rescuer sees each fault first, in the handler. It returns true if it has mended the cause, and
 * the instruction then runs again. Add them at start-up. */
typedef bool fault_rescuer(const siginfo_t *info, ucontext_t *context);
void fault_add_rescuer(fault_rescuer *rescuer);
