/* A store is a file in memory in which small objects lie packed. A tract maps it privately, and has
 * one object for each page that it uses.
 *
 * So the kernel does the bringing back. A cold object is read straight from the store. The first
 * write to it, by an instruction or by any system call, faults and gives its cell a copy of the
 * page. Compacting is to copy the object to the store, and drop that page. */
#pragma once

#include "heap/sparse/cell.h"

/* Each tract starts 0 to 3 pages in, so that four tracts' objects use every page. */
#define STORE_BYTES (TRACT_BYTES + CELL_BYTES)

struct store {
    /* A shared mapping, followed by a private one from which tracts are made. */
    uintptr_t bytes;
    /* A fork has left another process reading it, so it must be renewed before it is written. */
    bool inherited;
    /* It cannot be renewed. */
    bool stuck;
};

/* NULL if there is no memory, or no free descriptor. */
struct store *store_create(void);

/* Maps the store over a tract. */
bool store_map(const struct store *store, size_t tract);

/* Looks whether the process has forked. Call it before stores are written. */
void stores_notice_forks(void);

/* Tries to give an inherited store a file of its own. The world is stopped, and pages are open. */
void store_own(struct store *store);

INLINE size_t store_shift(size_t tract) {
    return tract % CELL_PAGES * PAGE;
}

/* Where the store has the byte at `address`, in one of its tracts. */
INLINE char *store_place(uintptr_t address) {
    size_t offset = address - regions[REGION_SPARSE].base, tract = offset / TRACT_BYTES;
    return (char *)tract_get(tract)->store->bytes + store_shift(tract) + offset % TRACT_BYTES;
}
