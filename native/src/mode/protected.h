/* Objects with an alias and a history: those in views, and large ones. For modes to call. */
#pragma once

#include "heap/aliased/span.h"
#include "trace/depot.h"

INLINE bool is_large(size_t size, size_t alignment) {
    return size >= SPAN_OBJECT_LIMIT || alignment >= PAGE;
}

/* Zeroed. At a limit the object is made without an alias, and counted as such. */
void *protected_allocate(size_t size, size_t alignment, struct call call);

/* Frees an object of any heap, or reports the address. */
void protected_release(uintptr_t address, struct call call);

void *protected_resize(uintptr_t address, size_t size, struct call call);
