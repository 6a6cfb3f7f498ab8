/* What --fast fills a freed object with until its alias is revoked. Each word is an address that
 * always faults and that names the object, so following a stale pointer is a finding too. It is a
 * canonical user address, as a fault on any other does not say where it was. Takes no lock. */
#pragma once

#include "arch/arch.h"
#include "os/region.h"

/* Each alias page has this much of REGION_POISON, so that a pointer may be indexed either way. */
#define POISON_STRIDE (256 * KIB)
/* Aligned like an object, and with no low byte that a stale write of 0 would leave as it is. */
#define POISON_OFFSET 0x1b6d0

/* Aliases further up have no poison, and are revoked at once. */
INLINE bool poison_serves(uintptr_t object) {
    return object - ALIASES_BASE < POISON_LIMIT / POISON_STRIDE * PAGE;
}

INLINE uintptr_t poison_of(uintptr_t object) {
    return POISON_BASE + (object - ALIASES_BASE) / PAGE * POISON_STRIDE + POISON_OFFSET;
}

INLINE bool poison_holds(uintptr_t address) {
    return region_holds(REGION_POISON, address);
}

/* The first page of the object from which `address` was read. */
INLINE uintptr_t poison_source(uintptr_t address) {
    return ALIASES_BASE + (address - POISON_BASE) / POISON_STRIDE * PAGE;
}

/* Fills the object's `bytes`, up to the end of the granule in which the object ends. */
INLINE void poison_fill(uintptr_t object, uintptr_t bytes, size_t size) {
    granules_fill((granule_value *)bytes, size / GRANULE + 1, poison_of(object));
}

/* Takes the poison out of the object's `bytes`, where a read out of another object's bounds must
 * not find it. If some was overwritten, leaves it from there on and returns that offset; otherwise
 * SIZE_MAX. */
INLINE size_t poison_remove(uintptr_t object, uintptr_t bytes, size_t size) {
    granule_value *granules = (granule_value *)bytes;
    size_t count = size / GRANULE + 1;
    size_t first = granules_clear_while(granules, count, poison_of(object));
    if (likely(first == count))
        return SIZE_MAX;
    unsigned changes = granule_differences(granules[first], granule_of_words(poison_of(object)));
    return first * GRANULE + __builtin_ctz(changes);
}
