/* Objects with an alias and a history: those in views, and large ones. For modes to call. */
#pragma once

#include "heap/aliased/span.h"
#include "trace/depot.h"

INLINE bool is_large(size_t size, size_t alignment) {
    return size >= SPAN_OBJECT_LIMIT || alignment >= PAGE;
}

/* Zeroed. At a limit the object is made without an alias, and counted as such. */
void *protected_allocate(size_t size, size_t alignment, struct call call);

/* The same in two steps, for --bounds. The first places an object that is not large against a
 * guard, and returns NULL if there is no room, unless `may_grow` allows it a new view. */
void *protected_allocate_guarded(size_t size, size_t alignment, stack_id stack,
                                 bool (*may_grow)(void));
void *protected_allocate_unguarded(size_t size, size_t alignment, struct call call, stack_id stack);

/* Frees an object of any heap, or reports the address. */
void protected_release(uintptr_t address, struct call call);

void *protected_resize(uintptr_t address, size_t size, struct call call);
