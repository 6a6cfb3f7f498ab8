/* Serves a thread that is already inside the allocator: a signal handler that calls malloc, or
 * libc while the runtime starts. One mapping for each object, no lock, no protection. */
#pragma once

#include "os/base.h"

/* Zeroed, or NULL. */
void *spare_allocate(size_t size, size_t alignment);
bool spare_owns(uintptr_t address);
size_t spare_size(uintptr_t address);
void spare_release(uintptr_t address);
