/* Turns a damaged canary into a finding. Takes the runtime lock. */
#pragma once

#include "finding/finding.h"

/* The canary of the object at `address` looked wrong, as `noticed` by `call` (whose frame is NULL
 * at exit). Looks again with the other threads stopped, and reports if it is. */
NOINLINE void overflow_examine(uintptr_t address, const char *noticed, struct call call);

/* Checks every live object. The caller holds the runtime lock. */
void overflow_check_all(void);

/* A write of `size` bytes at `address` has been reported, so the canaries that it breaks are no
 * findings. They are not mended: the program may read back what it wrote. */
void overflow_excuse(uintptr_t address, size_t size);
