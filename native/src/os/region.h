/* The address map. Each heap and each table has a range of its own, far from where the kernel
 * puts anything, and grows into it. Nothing is reserved ahead, so `ulimit -v`, mlockall and core
 * files see only what is used, and a page that we unmap stays unmapped.
 *
 * Growing needs the runtime lock. The questions are safe anywhere. */
#pragma once

#include "base/base.h"

enum region_id {
    /* Heaps. Their owners map them, and move `used`. */
    REGION_ALIASES,
    REGION_SPANS,
    REGION_PLAIN,
    REGION_LARGE,
    REGION_SPARE,
    REGION_SPARSE, /* placed by --mode survive */

    /* Tables: zeroed private memory, from region_grow. */
    REGION_SIGNAL_STACKS,
    REGION_THREADS,
    REGION_RECORDS,
    REGION_VIEWS,
    REGION_REVOCATION_TIMES,
    REGION_SPAN_INFO,
    REGION_SPAN_BITS,
    REGION_PLAIN_SPANS,
    REGION_PLAIN_STATES,
    REGION_PLAIN_CACHES,
    REGION_LARGE_UNITS,
    REGION_LARGE_OBJECTS,
    REGION_SITES,
    REGION_STACKS,
    REGION_STACK_CACHE,
    REGION_MODULES,
    REGION_INDEXES,
    REGION_PARKED,
    REGION_MARKS,
    REGION_LARGE_MARKS,
    REGION_LEAK_WORK,
    REGION_LEAK_GROUPS,
    REGION_SAVED_CONTENTS,
    REGION_SEEN,
    REGION_SAMPLING,
    REGION_FREE_PATHS,
    REGION_CORE,
    REGION_POOL_CHUNKS,
    REGION_LARGE_POOL_CHUNKS,
    REGION_POOL_CHUNK_LISTS,
    REGION_SPARSE_TRACTS,
    REGION_SPARSE_CELLS,
    REGION_SPARSE_COPIES,
    REGION_SPARSE_WORK,
    REGION_SPARSE_STORES, /* mapped by its owner */
    REGION_LARGE_CACHE,   /* likewise */
    REGION_GHOSTS,        /* lies among the spans, so that kml can alias it */
    REGION_POISON,        /* never mapped: see heap/poison.h */
    REGION_COUNT
};

/* Inside the range that the KML kernel keeps for aliases. */
#define ALIASES_BASE (64 * TIB)
#define ALIASES_LIMIT (4 * TIB)
#define POISON_BASE (ALIASES_BASE + ALIASES_LIMIT)
#define POISON_LIMIT (SPANS_BASE - POISON_BASE)
/* The KML kernel knows this range too: fork must not share its pages. */
#define SPANS_BASE (80 * TIB)
#define HEAP_LIMIT TIB /* for each heap that follows it */
#define TABLES_BASE (84 * TIB)
/* The kernel's ELF_ET_DYN_BASE: two thirds of the address space. */
#define LOWEST_EXECUTABLE (128 * TIB / 3 * 2)
#define TABLE_LIMIT (32 * GIB)
/* Or the first pages of all tables would compete for one place in the TLB. */
#define TABLE_STAGGER (7 * PAGE)

_Static_assert(SPANS_BASE + (REGION_SPARSE - REGION_SPANS) * HEAP_LIMIT <= TABLES_BASE,
               "the heaps end before the tables");
_Static_assert(TABLES_BASE +
                       (REGION_COUNT - REGION_SIGNAL_STACKS) * (TABLE_LIMIT + TABLE_STAGGER) <=
                   LOWEST_EXECUTABLE,
               "the tables end before any executable");

struct region {
    uintptr_t base;
    size_t used;
};

extern struct region regions[REGION_COUNT];

/* `random_bases` hides where the plain heap and the large objects are. */
void regions_init(bool random_bases);

INLINE bool region_holds(enum region_id id, uintptr_t address) {
    return address - regions[id].base < regions[id].used;
}

INLINE void *region_table(enum region_id id) {
    return (void *)(TABLES_BASE + (TABLE_LIMIT + TABLE_STAGGER) * (id - REGION_SIGNAL_STACKS));
}

/* The region that holds `address`, or REGION_COUNT. */
enum region_id region_of(uintptr_t address);

/* Makes at least the first `bytes` of a table usable. */
bool region_grow(enum region_id id, size_t bytes);

/* Maps anonymous memory at exactly `address`, never over something else. Returns 0 or a negative
 * errno. `flags` has MAP_PRIVATE or MAP_SHARED. */
long region_map(uintptr_t address, size_t size, int protection, int flags);

/* The same for part of a file, unless `file` is negative. */
long region_map_file(uintptr_t address, size_t size, int protection, int flags, long file,
                     size_t offset);

/* Moves the pages of one mapping over whatever is at `to`; with a `size` of 0, shared pages stay at
 * `from` too. A failure may leave `to` unmapped. */
bool region_move(uintptr_t from, size_t size, uintptr_t to, size_t new_size);

/* The same over unused private memory, which a failure leaves mapped. */
bool region_refill(uintptr_t from, size_t size, uintptr_t to, size_t new_size);

/* Set while the program wants new mappings locked. Ours must not use up its allowance. */
extern bool region_unlock_new;
