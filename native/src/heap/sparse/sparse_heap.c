#include "heap/sparse/sparse_heap.h"

#include "heap/reading.h"
#include "heap/sparse/place.h"
#include "heap/sparse/store.h"
#include "run/coverage.h"

enum {
    /* A small object outlasts so many allocations even if the scan sees no pointer to it. */
    GRACE_ALLOCATIONS = 4096
};

struct object cell_describe(const struct cell *cell) {
    bool freed = cell->state == CELL_FREED;
    return (struct object){
        .address = cell_object(cell),
        .bytes = cell_object(cell),
        .size = cell->size,
        .freed = freed,
        .allocation = moment_unpack(cell->allocated, cell->alloc_thread),
        .release = freed ? moment_unpack(cell->freed, cell->free_thread) : (struct moment){0},
    };
}

static bool find(uintptr_t address, struct object *object) {
    const struct cell *cell = cell_at(address);
    if (cell->state < CELL_LIVE)
        return false;
    *object = cell_describe(cell);
    return true;
}

static void each_live(object_visitor *visit, void *context) {
    for (const struct cell *cell = cell_next(NULL); cell; cell = cell_next(cell)) {
        if (cell->state == CELL_LIVE) {
            struct object object = cell_describe(cell);
            visit(&object, context);
        }
    }
}

/* Freed objects can be read too. What was written past the end may be pointers as well. A cell that
 * was cold at the last survey is read in its store, which costs no fault. */
static void read_object(const struct object *object, words_visitor *visit, void *context) {
    const struct cell *cell = cell_at(object->address);
    uintptr_t start = object->address, size = padded_size(object->size);
    if (cell->kept || !cell_tract(cell)->store) {
        read_touched_words(start, start + size + (cell->kept ? GAP_BYTES : 0),
                           (struct reading){visit, context, cell->kept});
        return;
    }
    const uintptr_t *words = cell->hot ? (void *)start : store_place(start);
    visit(words, words + size / sizeof *words, context);
}

static uint64_t serial_at_free(const struct cell *cell) {
    return moment_unpack(cell->freed, 0).serial;
}

/* An object's mark is that of its first cell. */
static void sweep(const uint8_t *marks) {
    uint64_t graced = allocations_so_far() - lesser(allocations_so_far(), GRACE_ALLOCATIONS);
    for (struct cell *cell = cell_next(NULL); cell; cell = cell_next(cell))
        if (cell->state == CELL_FREED && !marks[cell_index(cell)] &&
            (!cell_tract(cell)->store || serial_at_free(cell) <= graced))
            place_give_back(cell);
}

void sparse_give_back_older(uint64_t serial) {
    for (struct cell *cell = cell_next(NULL); cell; cell = cell_next(cell)) {
        /* There may have been no survey either. */
        cell->hot |= cell->state == CELL_FREED;
        if (cell->state == CELL_FREED && serial_at_free(cell) <= serial)
            place_give_back(cell);
    }
}

const struct heap sparse_heap = {
    .find = find,
    .each_live = each_live,
    .read = read_object,
    .sweep = sweep,
    .region = REGION_SPARSE,
    .mark_shift = __builtin_ctzll(CELL_BYTES),
    .note_tampering = place_note_tampering,
};
