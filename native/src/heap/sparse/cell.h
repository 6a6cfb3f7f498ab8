/* The sparse heap, where --mode survive keeps its objects. It is made of tracts, and those of
 * cells. An object has a cell, or a run of cells, with an empty page before it and two after it.
 *
 * A small object's tract is a private mapping of a store, in which many tracts' objects lie packed
 * (store.h). Other tracts are anonymous memory. Everything in sparse/ needs the runtime lock unless
 * it says otherwise. */
#pragma once

#include "heap/record.h"
#include "os/region.h"

#define CELL_BYTES (4 * PAGE)
#define TRACT_BYTES (4 * MIB)
/* An overrun of this much always lands on empty pages. */
#define GAP_BYTES (2 * PAGE)

enum {
    CELL_PAGES = CELL_BYTES / PAGE,
    TRACT_PAGES = TRACT_BYTES / PAGE,
    TRACT_CELLS = TRACT_BYTES / CELL_BYTES,
    /* The canary after an object has at least this many bytes. */
    MIN_CANARY = 8,
};

enum cell_state {
    CELL_VACANT,
    CELL_OPENING, /* its canaries are being written, without the lock */
    CELL_LIVE,
    CELL_FREED,
};

struct cell {
    uint64_t allocated, freed; /* by moment_pack */
    size_t size;
    /* From the start of the cell to the object. */
    uint32_t granules;
    uint32_t next_vacant;
    uint16_t alloc_thread, free_thread;
    _Atomic uint8_t state;
    /* The object's page is the process's own copy, and not the store's. */
    bool hot : 1;
    /* Something was written outside the object, so its pages are never compacted. */
    bool kept : 1;
    /* The program used mprotect or madvise on it, so its pages may be unreadable. */
    bool tampered : 1;
    /* Its canaries are damaged, and that was dealt with. */
    bool overrun : 1;
    /* It is freed, and the store has the contents that it had then. */
    bool stored_as_freed : 1;
};

struct store;

struct tract {
    /* NULL for anonymous memory. */
    struct store *store;
    /* The cells that each object has: a power of two, which may span several tracts. */
    uint32_t run_cells;
    /* For a run of several tracts: the first of them, and in that one, how much is mapped. */
    uint32_t first;
    size_t mapped;
};

INLINE size_t tract_count(void) {
    return regions[REGION_SPARSE].used / TRACT_BYTES;
}

INLINE struct tract *tract_get(size_t index) {
    return (struct tract *)region_table(REGION_SPARSE_TRACTS) + index;
}

INLINE uintptr_t tract_address(size_t index) {
    return regions[REGION_SPARSE].base + index * TRACT_BYTES;
}

INLINE struct cell *cell_get(size_t index) {
    return (struct cell *)region_table(REGION_SPARSE_CELLS) + index;
}

INLINE size_t cell_index(const struct cell *cell) {
    return cell - cell_get(0);
}

INLINE struct tract *cell_tract(const struct cell *cell) {
    return tract_get(cell_index(cell) / TRACT_CELLS);
}

INLINE uintptr_t cell_start(const struct cell *cell) {
    return regions[REGION_SPARSE].base + cell_index(cell) * CELL_BYTES;
}

INLINE uintptr_t cell_object(const struct cell *cell) {
    return cell_start(cell) + cell->granules * GRANULE;
}

/* The cell whose run holds `address`, which is in REGION_SPARSE. */
INLINE struct cell *cell_at(uintptr_t address) {
    size_t index = (address - regions[REGION_SPARSE].base) / CELL_BYTES;
    const struct tract *tract = tract_get(index / TRACT_CELLS);
    return cell_get(tract->run_cells > TRACT_CELLS ? (size_t)tract->first * TRACT_CELLS
                                                   : round_down(index, tract->run_cells));
}

/* The cell of the next run, or NULL. NULL gives the first. */
INLINE struct cell *cell_next(const struct cell *cell) {
    size_t index = cell ? cell_index(cell) + cell_tract(cell)->run_cells : 0;
    return index < tract_count() * TRACT_CELLS ? cell_get(index) : NULL;
}

/* An object with the canary after it. */
INLINE size_t padded_size(size_t size) {
    return round_up(size + MIN_CANARY, GRANULE);
}

/* And with the granule of canary before it. */
INLINE size_t slot_size(size_t size) {
    return GRANULE + padded_size(size);
}
