/* The conservative scan behind reclaiming: notes which parts of a heap any word of the program's
 * points into. The caller holds the runtime lock. */
#pragma once

#include "os/region.h"

/* Stops the world, marks, calls `sweep` and resumes. `marks` has a byte for each 1 << `shift`
 * bytes of `heap`; large objects are marked in their own table.
 *
 * Returns what the scan cost, in bytes of memory read or their equal, or 0 if it could not be done
 * (which it tells the user). */
size_t mark_and_sweep(enum region_id heap, unsigned shift, void (*sweep)(const uint8_t *marks));
