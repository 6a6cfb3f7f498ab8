/* The one conservative marker behind reclaiming: notes which parts of a heap any word of the
 * program's points into. Large objects are marked and swept in each scan, whichever heap it is
 * for. The caller holds the runtime lock. */
#pragma once

#include "heap/heap.h"

/* Stops the world, marks, sweeps `heap` and resumes.
 *
 * Returns what the scan cost, in bytes of memory read or their equal, or 0 if it could not be done
 * (which it tells the user). It may drop the lock for a while; do not call it while
 * concurrent_mark_is_running. */
size_t mark_and_sweep(const struct heap *heap);

/* The same in steps, for a caller that has stopped the world and sets the marks itself: `reached`
 * gets each pointer into the heap. mark_all returns the bytes that it read, or 0 if it failed. */
typedef void pointer_visitor(uintptr_t address, uint8_t *marks);
size_t mark_all(const struct heap *heap, pointer_visitor *reached);
void mark_contents(const struct object *object);
void mark_sweep(void);
