/* What the heaps share in answering heap.h. */
#pragma once

#include "heap/heap.h"

/* Fills in the history. False if the record is of no object. */
INLINE bool heap_read_record(struct record *record, uint64_t shape, struct object *object) {
    enum record_state state = SHAPE_GET(shape, STATE);
    object->record = record;
    object->freed = state == RECORD_FREED;
    object->allocation = moment_unpack(record->allocated, SHAPE_GET(shape, ALLOC_THREAD));
    object->release = object->freed ? moment_unpack(record->freed, SHAPE_GET(shape, FREE_THREAD))
                                    : (struct moment){0};
    return state == RECORD_LIVE || state == RECORD_FREED;
}

struct reading {
    words_visitor *visit;
    void *context;
    /* Pages may be unreadable, so each is tried first. */
    bool doubtful;
};

/* Visits the whole words in [start, end). `context` is a struct reading. */
void read_words(uintptr_t start, uintptr_t end, void *context);

/* The same for the touched pages alone. The caller holds the runtime lock. */
void read_touched_words(uintptr_t start, uintptr_t end, struct reading reading);
