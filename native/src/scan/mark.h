/* The conservative scan behind reclaiming: notes which parts of a heap any word of the program's
 * points into. The caller holds the runtime lock. */
#pragma once

#include "os/region.h"

typedef void sweeper(const uint8_t *marks);

/* Stops the world, marks, calls `sweep` and resumes. `marks` has a byte for each 1 << `shift`
 * bytes of `heap`; large objects are marked in their own table.
 *
 * Returns what the scan cost, in bytes of memory read or their equal, or 0 if it could not be done
 * (which it tells the user). It may drop the lock for a while; do not call it while
 * head_start_is_running. */
size_t mark_and_sweep(enum region_id heap, unsigned shift, sweeper *sweep);
