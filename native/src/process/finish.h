/* The last checks: every canary, and with --leaks what is unreachable. A process signs off only
 * after them, so every way of ending that we can see comes through here. */
#pragma once

#include "base/base.h"

#include <ucontext.h>

/* The process is about to exit. `context` has the program's registers when it asked to, or is NULL
 * if they are not known. `flush` says that stdio's buffers are still to be written, should a
 * finding end the process. */
void runtime_finish(const ucontext_t *context, bool flush);

/* It is about to die of a signal, whatever is found. The caller holds the runtime lock. */
void finish_by_signal(const ucontext_t *context);

/* It is about to exec, and all that the program holds is on the stack from `sp` up. Returns whether
 * it signed off. The lock stays held, and finish_after_failed_exec drops it. */
bool finish_before_exec(uintptr_t sp);
void finish_after_failed_exec(bool signed_off);
