/* After EFAULT: looks for freed memory among what a call gave the kernel, and reports it. */
#pragma once

#include "trace/depot.h"

/* `letters` describe `arguments` as in calls.def, with `a` for a NULL-ended array of strings. */
void arguments_check(const char *name, const char *letters, const long *arguments,
                     struct call call);
