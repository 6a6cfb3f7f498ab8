/* Large and page-aligned objects. Each is a private mapping at a fresh address with unmapped pages
 * around it, so it is its own alias, and unmapping it revokes it.
 *
 * Looking takes no lock; the rest take the runtime lock themselves unless they say otherwise. */
#pragma once

#include "heap/record.h"
#include "os/region.h"

/* Addresses are handed out in these units, and a table gives each unit's object. */
#define LARGE_UNIT (64 * KIB)

struct large {
    struct record record;
    uintptr_t address;
    size_t size;
    uint32_t first_unit, unit_count;
    uint32_t next_unused;
    /* The program used mmap, mprotect or madvise on it, so its canary proves nothing. */
    bool tampered;
    /* At the limit of mappings it covers all its units, to merge with its neighbours. */
    bool padded;
    /* Its pages came by mremap since the last sweep. Before Linux 6.13 they may then pass for
     * unwritten, whatever is written to them. */
    bool moved;
    bool unmapped;
};

/* Entries in the table; entry 0 is no object. */
extern size_t large_count;

/* The bytes of our tables that objects freed since the last sweep take up. */
extern size_t large_dead_bytes;

INLINE struct large *large_get(size_t index) {
    return (struct large *)region_table(REGION_LARGE_OBJECTS) + index;
}

/* The object whose units hold `address`, live or freed, or NULL. */
INLINE struct large *large_at(uintptr_t address) {
    if (!region_holds(REGION_LARGE, address))
        return NULL;
    const uint32_t *units = region_table(REGION_LARGE_UNITS);
    uint32_t index = units[(address - regions[REGION_LARGE].base) / LARGE_UNIT];
    return index ? large_get(index) : NULL;
}

/* One that ends with its last page has none: the next byte faults. */
INLINE bool large_has_canary(const struct large *large) {
    return (large->address + large->size) % PAGE != 0 && !large->tampered;
}

/* Only --bounds after moves one from the start of its page. */
INLINE bool large_has_front_canary(const struct large *large) {
    return large->address % PAGE != 0 && !large->tampered;
}

/* Maps a zeroed object, whose canaries and record the caller writes. NULL if there is no memory. */
struct large *large_create(size_t size, size_t alignment);

/* Gives a new object the pages of freed ones, if there are any. */
void large_furnish(struct large *large);

/* Resizes a live object where it is, if it needs the same pages and its canary is whole. */
bool large_stretch(struct large *large, size_t size);

/* Moves the pages of `from` into `to`, which is new, in place of a copy. */
bool large_move(struct large *from, struct large *to);

/* Unmaps an object whose record is closed. False if its pages can still be reached. */
bool large_revoke(struct large *large);

/* Forgets the freed objects that have no marked unit. The caller holds the runtime lock. */
void large_sweep(const uint8_t *marks);
