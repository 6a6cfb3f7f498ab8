/* The canonical heap behind the views: 2 MiB spans, each with a bitmap of the granules in use.
 *
 * Objects of all sizes within a tier share a span, so a thread needs one view for each tier, not
 * for each size. Claiming and releasing granules takes no lock; the rest needs the runtime lock. */
#pragma once

#include "backend/backend.h"
#include "os/region.h"

#include <sys/queue.h>

enum {
    PAGE_GRANULES = PAGE / GRANULE,
    SPAN_GRANULES = VIEW_BYTES / GRANULE,
};

/* Objects of the first two tiers lie within one page. */
enum tier {
    TIER_TINY,
    TIER_SMALL,
    TIER_MEDIUM,
    TIER_BIG,
    /* Those of guarded.h. */
    TIER_EMPTY,
    TIER_GUARDED_SHORT,
    TIER_GUARDED_LONG,
    TIER_COUNT
};

#define TINY_LIMIT (7 * GRANULE)
/* From here on an object is large, as in glibc. */
#define SPAN_OBJECT_LIMIT (128 * KIB)

INLINE enum tier tier_of(size_t size) {
    return (size >= TINY_LIMIT) + (size >= KIB) + (size >= 12 * KIB);
}

/* With room for both canaries. The front one is on the object's first page, so no such object
 * starts a page: an overrun of the alias before it faults on no object's bytes, and cannot pass for
 * a use after free. */
INLINE size_t granules_for(size_t size) {
    return size / GRANULE + 2;
}

struct span {
    enum tier tier;
    /* Which threads it serves. */
    uint8_t lane;
    /* It was chosen since the last sweep. */
    bool wanted;
    /* Too full to be worth a view, until enough is released. */
    bool crowded;
    _Atomic uint32_t released;
    /* It is one huge page, or we have tried to make it one. */
    bool huge;
    /* A freed object's alias of it was reopened while something may have pointed there. */
    bool has_given_up;
    /* Views of it that are mapped, and those among them that have pages to offer. */
    uint32_t view_count;
    STAILQ_HEAD(, view) ready;
};

extern size_t span_count;

INLINE struct span *span_get(size_t index) {
    return (struct span *)region_table(REGION_SPAN_INFO) + index;
}

INLINE uintptr_t span_address(size_t index) {
    return SPANS_BASE + index * VIEW_BYTES;
}

INLINE uint64_t *span_bits(size_t index) {
    return (uint64_t *)region_table(REGION_SPAN_BITS) + index * (SPAN_GRANULES / WORD_BITS);
}

/* Chooses a span with room for the tier. False if there is no memory for one. */
bool span_choose(enum tier tier, size_t *index);

/* Whether span_choose can do without a new span. */
bool span_has_room(enum tier tier);

void span_mark_crowded(size_t index);

/* Makes the shared 2 MiB at `address` one huge page, if the kernel will. A view of it then costs
 * one fault in place of 32, and its pages are mapped at a tenth of the price. */
void span_collapse(uintptr_t address);

/* Gives a span whose every page is about to be used its memory, in one call, unless it has
 * had that. */
void span_fill(size_t index);

/* The pages on which the span has objects. */
void span_used_pages(size_t index, uint64_t used[VIEW_WORDS]);

/* After a sweep: gives the memory of a span that has no views back to the kernel. --fast unmaps
 * views early, so there the span must also have lain idle since the last sweep. */
void span_release_memory(size_t index);

/* Looks for `count` free granules that start in `page`. Returns the second of them, where
 * the object goes, or 0. `alignment` is the object's, in granules. */
size_t span_find(size_t index, size_t page, size_t count, size_t alignment);

/* False if another thread took one of the granules first. */
bool span_claim(size_t index, size_t first, size_t count);

/* The granule of its page at which the search for a short object's place starts. Objects that are
 * made one after another lie on neighbouring pages, and at one offset they would all compete for a
 * few sets of the processor's caches. */
INLINE size_t span_search_start(size_t page) {
    return (page / 16 + page % 16 * 4) % 64 * (PAGE_GRANULES / 64);
}

/* The granule at which the page's next object will probably start. */
INLINE size_t span_guess(size_t index, size_t page) {
    enum {
        FEWEST_GRANULES = 3
    };
    size_t first = page * PAGE_GRANULES, start = span_search_start(page);
    const uint64_t *bits = span_bits(index) + first / WORD_BITS;
    __builtin_prefetch(bits + 4 * CACHE_LINE / sizeof *bits);
    for (size_t step = 0; step < PAGE_GRANULES / WORD_BITS; step++) {
        uint64_t unused = ~__atomic_load_n(&bits[start / WORD_BITS], __ATOMIC_RELAXED);
        uint64_t places = bits_short_runs(unused >> start % WORD_BITS, FEWEST_GRANULES);
        if (places)
            return first + start + (size_t)__builtin_ctzll(places);
        start = bits_next_word(start) % PAGE_GRANULES;
    }
    return first;
}

/* Both steps at once, for a tiny object with the usual alignment. It may overlook a place. */
size_t span_take_tiny(size_t index, size_t page, size_t count);

void span_release(size_t index, size_t first, size_t count);
