/* The plain heap: objects without an alias, in size classes, behind per-thread caches. It serves
 * harden mode, what --sample leaves out, and everything once a limit is reached.
 *
 * All metadata is out of line. The inline functions take no lock. */
#pragma once

#include "base/bits.h"
#include "heap/canary.h"
#include "os/region.h"

#define PLAIN_SPAN_BYTES MIB

enum {
    PLAIN_MAX_SLOTS = PLAIN_SPAN_BYTES / GRANULE,
    /* One class for each granule up to 256 bytes, then eight for each doubling up to 128 KiB. */
    PLAIN_FINE_CLASSES = 16,
    PLAIN_STEPS = 8,
    PLAIN_CLASSES = PLAIN_FINE_CLASSES + PLAIN_STEPS * 9,
    PLAIN_CACHE_SLOTS = 126,
};

/* A live slot's state is its slack: the slot's size less the object's, at least 1. */
enum slot_state {
    SLOT_UNUSED = 0,
    SLOT_MAX_SLACK = 0xfff0,
    SLOT_QUARANTINED,
    SLOT_FREED,
    SLOT_GUARD,
};

struct plain_span {
    uint32_t slot_size, slot_count;
    /* offset * reciprocal >> RECIPROCAL_SHIFT is offset / slot_size. */
    uint64_t reciprocal;
    uint32_t size_class;
    /* Slots below this have been put to use. */
    uint32_t frontier;
    uint32_t vacant_count, vacant_cursor;
    /* What vacant_count was when the span last gave its free pages back to the kernel. */
    uint32_t returned_count;
    struct plain_span *next_with_room;
    bool listed;
    /* A cache was filled from it since the last scan. */
    bool wanted;
    /* The program used mprotect or madvise in it, so its canaries prove nothing. */
    bool tampered;
    /* Free slots that are in no thread's cache. */
    uint64_t vacant[PLAIN_MAX_SLOTS / WORD_BITS];
};

_Static_assert(SLOT_GUARD <= UINT16_MAX, "a state is 16 bits");

struct plain_cache {
    uint32_t count, limit;
    uintptr_t slots[PLAIN_CACHE_SLOTS];
};

/* A place in the plain heap. */
struct slot {
    uintptr_t address;
    _Atomic uint16_t *state;
    const struct plain_span *span;
};

extern __thread struct plain_cache *plain_caches;
extern size_t plain_span_count;

/* Harden mode: slots come in random order, with `guard_percent` of guard pages among them. */
void plain_randomise(unsigned guard_percent);

INLINE struct plain_span *plain_span_get(size_t index) {
    return (struct plain_span *)region_table(REGION_PLAIN_SPANS) + index;
}

INLINE uintptr_t plain_span_address(size_t index) {
    return regions[REGION_PLAIN].base + index * PLAIN_SPAN_BYTES;
}

INLINE _Atomic uint16_t *plain_states(size_t index) {
    return (_Atomic uint16_t *)region_table(REGION_PLAIN_STATES) + index * PLAIN_MAX_SLOTS;
}

INLINE bool slot_is_live(uint16_t state) {
    return (uint16_t)(state - 1) < SLOT_MAX_SLACK;
}

/* Of the 64 slots from `first` on, those whose state is from `lowest` to `highest`. */
INLINE uint64_t plain_match(size_t index, size_t first, uint16_t lowest, uint16_t highest) {
    return match_shorts((const uint16_t *)plain_states(index) + first, lowest, highest);
}

/* harden zeroes such a slot when it is freed, so a scan may read it with the live ones. */
INLINE bool plain_has_short_slots(const struct plain_span *span) {
    return span->size_class < PLAIN_FINE_CLASSES;
}

/* The smallest class whose slots are longer than `size`. */
INLINE size_t plain_class_of(size_t size) {
    if (likely(size < PLAIN_FINE_CLASSES * GRANULE))
        return size / GRANULE;
    size_t power = 63 - __builtin_clzll(size);
    return PLAIN_FINE_CLASSES + PLAIN_STEPS * (power - 8) +
           (size * PLAIN_STEPS >> power) % PLAIN_STEPS;
}

/* `address` is in REGION_PLAIN. */
INLINE struct slot plain_slot_at(uintptr_t address) {
    enum {
        RECIPROCAL_SHIFT = 40
    };
    size_t index = (address - regions[REGION_PLAIN].base) / PLAIN_SPAN_BYTES;
    const struct plain_span *span = plain_span_get(index);
    size_t number = address % PLAIN_SPAN_BYTES * span->reciprocal >> RECIPROCAL_SHIFT;
    return (struct slot){round_down(address, PLAIN_SPAN_BYTES) + number * span->slot_size,
                         plain_states(index) + number, span};
}

/* The class for an alignment above malloc's own. */
size_t plain_aligned_class(size_t size, size_t alignment);

/* Fills the thread's cache. False if there is no memory. */
NOINLINE bool plain_refill(size_t size_class);
NOINLINE void plain_give_back_slowly(uintptr_t slot, size_t size_class);

/* Returns the object, with its canary, or NULL. `size` is below SPAN_OBJECT_LIMIT. */
INLINE void *plain_allocate(size_t size, size_t alignment) {
    size_t size_class =
        likely(alignment <= GRANULE) ? plain_class_of(size) : plain_aligned_class(size, alignment);
    if (unlikely(!plain_caches || !plain_caches[size_class].count) && !plain_refill(size_class))
        return NULL;
    struct plain_cache *cache = &plain_caches[size_class];
    uintptr_t address = cache->slots[--cache->count];
    struct slot slot = plain_slot_at(address);
    canary_write(address, size);
    atomic_store_explicit(slot.state, slot.span->slot_size - size, memory_order_release);
    return (void *)address;
}

/* Makes a slot, which the caller has marked as freed, available again. */
INLINE void plain_give_back(struct slot slot) {
    size_t size_class = slot.span->size_class;
    if (likely(plain_caches && plain_caches[size_class].count < plain_caches[size_class].limit))
        plain_caches[size_class].slots[plain_caches[size_class].count++] = slot.address;
    else
        plain_give_back_slowly(slot.address, size_class);
}

INLINE void plain_zero(struct slot slot) {
    granule_value *granule = (granule_value *)slot.address, zero = {0};
    size_t count = slot.span->slot_size / GRANULE;
    if (count > 4) {
        __builtin_memset(granule, 0, count * GRANULE);
        return;
    }
    granule[0] = granule[(count - 1) / 2] = granule[count / 2] = granule[count - 1] = zero;
}

/* Lists slots of a span as vacant: bit N of `slots` is slot `first` + N, and `first` is a multiple
 * of 64. The caller holds the runtime lock. */
void plain_add_vacant(struct plain_span *span, size_t first, uint64_t slots);

/* Gives up the calling thread's caches. */
void plain_thread_exit(void);
