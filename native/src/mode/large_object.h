/* Allocating and freeing large objects, for every mode. A `stack` of 0 records no history, and
 * counts the object as unprotected. */
#pragma once

#include "trace/depot.h"

/* Called with the runtime lock before an object is made, to win addresses back. */
typedef void reclaimer(void);

NOINLINE void *large_object_allocate(size_t size, size_t alignment, stack_id stack,
                                     reclaimer *reclaim);

/* False if `address` is no live large object. */
NOINLINE bool large_object_release(uintptr_t address, struct call call, stack_id stack);

/* Whether it is a live large object that stays large, so that its pages can move. */
bool large_object_can_resize(uintptr_t address, size_t size);
void *large_object_resize(uintptr_t address, size_t size, struct call call, stack_id stack,
                          reclaimer *reclaim);
