/* Writes a core file for --core. The kernel's would depend on core_pattern and `ulimit -c`, and
 * would have either no views or a page for each object. In ours the views share the bytes of the
 * canonical heap. Safe in a signal handler; the caller holds the runtime lock. */
#pragma once

#include "finding/finding.h"

/* For a finding that is no fault: the registers of a frame that is still on the program's stack. */
extern ucontext_t core_caller;

/* Called with every signal blocked and the other threads running. Returns the file's path, or
 * NULL after a warning. */
const char *core_write(const struct finding *finding);
