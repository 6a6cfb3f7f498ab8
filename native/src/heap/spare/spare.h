/* Serves a thread that is already inside the allocator: a signal handler that calls malloc, or
 * libc while the runtime starts. One mapping for each object, no lock, no protection. */
#pragma once

#include "os/region.h"

/* Zeroed, or NULL. */
void *spare_allocate(size_t size, size_t alignment);
INLINE bool spare_may_own(uintptr_t address) {
    return region_holds(REGION_SPARE, address);
}

bool spare_owns(uintptr_t address);
size_t spare_size(uintptr_t address);
void spare_release(uintptr_t address);
