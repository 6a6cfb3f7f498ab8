/* How much more memory the process could take. The caller holds the runtime lock. */
#pragma once

#include "base/base.h"

/* What the machine has available, or less if a control group has less. 0 if /proc does not say. */
size_t free_memory(void);
