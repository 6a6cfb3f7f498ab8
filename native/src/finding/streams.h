/* A stream's buffer that the program gave with setvbuf, and has freed. libc hands it to the kernel
 * by itself, and a caller seldom looks at the error. */
#pragma once

#include "trace/depot.h"

/* Before libc's `name` writes out or closes the FILE at `stream`, or all of them if that is 0. */
void streams_check(uintptr_t stream, const char *name, struct call call);
