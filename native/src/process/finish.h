/* What is checked when the process ends: every canary, and with --leaks what is unreachable. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

/* `context` has the program's registers when it asked to exit, or is NULL if they are not known.
 * `flush` says that stdio's buffers are still to be written, should a finding end the process. */
void runtime_finish(const ucontext_t *context, bool flush);
