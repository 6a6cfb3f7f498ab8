/* Looks for freed memory among what a call gives the kernel, and reports it. `letters` describe
 * `arguments` as in calls.def, with `a` for a NULL-ended array of strings. */
#pragma once

#include "trace/depot.h"

/* After EFAULT. */
void arguments_check(const char *name, const char *letters, const long *arguments,
                     struct call call);

/* Before a read or write, which may end short or touch nothing rather than fail. True after a
 * finding. */
bool arguments_check_data(const char *name, const char *letters, const long *arguments,
                          struct call call);
