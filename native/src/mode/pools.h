/* The runtime's side of dangzero.h. A pool's own memory cannot be mapped twice, so a protected
 * object stands in for each chunk while it is out. Where none can be had, the chunk itself goes
 * out. Safe wherever process/allocator.h is, once the thread has
 * entered the runtime. */
#pragma once

#include "trace/depot.h"

uintptr_t pool_lend(uintptr_t pool, uintptr_t chunk, size_t size, struct call call);

/* Returns the chunk, or 0 after a finding. */
uintptr_t pool_take_back(uintptr_t pool, uintptr_t address, struct call call);

void pool_revoke_all(uintptr_t pool, struct call call);
