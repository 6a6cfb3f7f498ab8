/* An object's bounds from one record, inline, for the checks in libc's calls and in delete. Only
 * objects with a record have bounds here. Takes no lock, and works before start-up. */
#pragma once

#include "heap/aliased/view.h"
#include "heap/large/large.h"

#define UNBOUNDED SIZE_MAX

/* The bytes from `address` to the end of the live object that holds it. 0 for any other address
 * among such objects, and UNBOUNDED for the rest of memory. It is long, so only a FLAT function
 * is sure to have it inline. */
static inline size_t heap_room(uintptr_t address) {
    uint64_t shape;
    size_t offset, size;
    if (likely(address - ALIASES_BASE < regions[REGION_ALIASES].used)) {
        const struct record *record = record_at(address);
        shape = record_shape(record);
        offset = address % PAGE;
        if (unlikely(SHAPE_GET(shape, STATE) == RECORD_TAIL)) {
            offset += SHAPE_GET(shape, SIZE) * PAGE;
            shape = record_shape(record - SHAPE_GET(shape, SIZE));
        }
        offset -= SHAPE_GET(shape, START) * GRANULE;
        size = SHAPE_GET(shape, SIZE);
    } else {
        const struct large *large = large_at(address);
        if (likely(!large))
            return UNBOUNDED;
        shape = record_shape(&large->record);
        offset = address - large->address;
        size = large->size;
    }
    return likely(SHAPE_GET(shape, STATE) == RECORD_LIVE && offset <= size) ? size - offset : 0;
}

/* The record and the size of the live object that starts at `address`, or NULL. */
INLINE struct record *heap_live_record(uintptr_t address, size_t *size) {
    if (likely(region_holds(REGION_ALIASES, address))) {
        uint64_t shape = record_shape(record_at(address));
        *size = SHAPE_GET(shape, SIZE);
        return SHAPE_GET(shape, STATE) == RECORD_LIVE &&
                       SHAPE_GET(shape, START) * GRANULE == address % PAGE
                   ? record_at(address)
                   : NULL;
    }
    struct large *large = large_at(address);
    if (!large || large->address != address ||
        SHAPE_GET(record_shape(&large->record), STATE) != RECORD_LIVE)
        return NULL;
    *size = large->size;
    return &large->record;
}
