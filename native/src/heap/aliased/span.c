#include "heap/aliased/span.h"

#include "heap/shared.h"
#include "os/check.h"
#include "os/memory.h"
#include "os/shared_word.h"
#include "os/sys.h"
#include "os/thread.h"
#include "run/budget.h"
#include "run/options.h"

#include <string.h>

enum {
    /* A crowded span is tried again once this much of it has been released. */
    ROOMY_GRANULES = SPAN_GRANULES / 6,
    /* A guarded object takes a page, so its span is judged by those that are free; but only after
     * about this much was released. */
    ROOMY_PAGES = VIEW_PAGES / 4,
    RECOUNT_GRANULES = 2 * ROOMY_PAGES,
    ONE_PAGE_GRANULES = KIB / GRANULE + 1,
    PAGE_WORDS = PAGE_GRANULES / WORD_BITS,
    /* Places for longer objects are spaced in this many steps for each doubling of size. */
    SPACING_STEPS_LOG2 = 3,
    /* Each may have waited for the kernel to compact memory. */
    MAX_COLLAPSE_FAILURES = 4,
    LANES = 4,
};

size_t span_count;

static bool add_span(enum tier tier) {
    size_t count = span_count + 1;
    uintptr_t address = span_address(span_count);
    int sharing = backend->maps_spans ? MAP_SHARED : MAP_PRIVATE;
    if (!region_grow(REGION_SPAN_INFO, count * sizeof(struct span)) ||
        !region_grow(REGION_SPAN_BITS, count * SPAN_GRANULES / 8) ||
        region_map(address, VIEW_BYTES, PROT_READ_WRITE, sharing | MAP_NORESERVE) < 0)
        return false;
    if (backend->maps_spans) {
        /* A child must never write its parent's objects. Views inherit this. */
        memory_keep_from_children(address, VIEW_BYTES);
        budget_add_mappings(1);
    }
    span_get(span_count)->tier = tier;
    STAILQ_INIT(&span_get(span_count)->ready);
    regions[REGION_SPANS].used = ++span_count * VIEW_BYTES;
    return true;
}

/* A span without views takes whichever tier first needs one. */
void shared_reserve(size_t spans) {
    ASSERT_LOCKED();
    while (backend->maps_spans && spans-- && add_span(TIER_TINY))
        continue;
}

static bool is_roomy(size_t index) {
    const struct span *span = span_get(index);
    bool is_guarded = span->tier > TIER_EMPTY;
    if (span->crowded && span->released < (is_guarded ? RECOUNT_GRANULES : ROOMY_GRANULES))
        return false;
    if (!is_guarded)
        return true;
    uint64_t used[VIEW_WORDS];
    span_used_pages(index, used);
    if (VIEW_PAGES - bits_count(used, VIEW_WORDS) >= ROOMY_PAGES)
        return true;
    span_mark_crowded(index);
    return false;
}

/* Under --fast, threads would spend their time taking lines of one span from each other. */
static uint8_t lane_for(enum tier tier) {
    return options.fast && tier < TIER_MEDIUM ? thread_number() % LANES : 0;
}

static bool has_room_for(size_t index, enum tier tier) {
    struct span *span = span_get(index);
    if (!span->view_count) {
        span->tier = tier;
        span->lane = lane_for(tier);
    } else if (span->tier != tier || span->lane != lane_for(tier) || !is_roomy(index)) {
        return false;
    }
    span->wanted = true;
    span->crowded = false;
    return true;
}

static size_t last_chosen[LANES][TIER_COUNT];

bool span_has_room(enum tier tier) {
    ASSERT_LOCKED();
    size_t *current = &last_chosen[lane_for(tier)][tier];
    for (size_t tried = 0; tried < span_count; tried++) {
        size_t index = (*current + tried) % span_count;
        if (has_room_for(index, tier)) {
            *current = index;
            return true;
        }
    }
    return false;
}

bool span_choose(enum tier tier, size_t *index) {
    bool has_room = span_has_room(tier) || (add_span(tier) && span_has_room(tier));
    *index = last_chosen[lane_for(tier)][tier];
    return has_room;
}

void span_mark_crowded(size_t index) {
    span_get(index)->crowded = true;
    span_get(index)->released = 0;
}

void span_collapse(uintptr_t address) {
    static unsigned failures;
    if (!backend->allows_huge_spans || failures == MAX_COLLAPSE_FAILURES)
        return;
    (void)*(volatile char *)address; /* the kernel wants a page to start from */
    failures = sys(SYS_madvise, address, VIEW_BYTES, MADV_COLLAPSE) == 0 ? 0 : failures + 1;
}

void span_fill(size_t index) {
    uintptr_t address = span_address(index);
    if (span_get(index)->huge)
        return;
    span_get(index)->huge = true;
    if (backend->maps_spans)
        span_collapse(address);
    else
        memory_populate(address, VIEW_BYTES);
}

void span_used_pages(size_t index, uint64_t used[VIEW_WORDS]) {
    const uint64_t *words = span_bits(index);
    memset(used, 0, VIEW_WORDS * sizeof *used);
    for (size_t at = 0; at < VIEW_PAGES * PAGE_WORDS; at++)
        if (words[at])
            bits_set(used, at / PAGE_WORDS);
}

void span_release_memory(size_t index) {
    ASSERT_LOCKED();
    struct span *span = span_get(index);
    bool was_wanted = span->wanted;
    span->wanted = false;
    if (span->view_count || (was_wanted && options.fast))
        return;
    span->huge = false;
    sys(SYS_madvise, span_address(index), VIEW_BYTES,
        backend->maps_spans ? MADV_REMOVE : MADV_DONTNEED);
}

static size_t first_fit(const uint64_t *bits, size_t page, size_t start, size_t count,
                        size_t alignment) {
    size_t end = (page + 1) * PAGE_GRANULES;
    for (size_t first = page * PAGE_GRANULES + start;;) {
        first = round_up(bits_find(bits, first, end, false) + 1, alignment) - 1;
        if (first + count > end)
            return 0;
        size_t taken = bits_find(bits, first, first + count, true);
        if (taken == first + count)
            return first + 1;
        first = taken;
    }
}

/* A view cannot serve two objects that share a page, so first fit would start each long object on
 * a new page and leave gaps that none of its size fits. Evenly spaced places fill up over several
 * views. The spacing is an even multiple of the alignment, so that no place starts a page. */
static size_t spaced_fit(const uint64_t *bits, size_t page, size_t count, size_t alignment) {
    size_t step = (size_t)1 << (63 - __builtin_clzll(count) - SPACING_STEPS_LOG2);
    size_t spacing = round_up(count, greater(step, 2 * alignment));
    size_t start = page * PAGE_GRANULES, end = start + PAGE_GRANULES;
    size_t first = (start + spacing - 1 - alignment) / spacing * spacing + alignment;
    for (; first < end && first - 1 + count <= SPAN_GRANULES; first += spacing)
        if (bits_find(bits, first - 1, first - 1 + count, true) == first - 1 + count)
            return first;
    return 0;
}

size_t span_find(size_t index, size_t page, size_t count, size_t alignment) {
    const uint64_t *bits = span_bits(index);
    if (unlikely(count > ONE_PAGE_GRANULES))
        return spaced_fit(bits, page, count, alignment);
    /* A multiple of the count leaves no gap between objects of one size. */
    uint32_t start = span_search_start(page);
    size_t first = first_fit(bits, page, start - start % (uint32_t)count, count, alignment);
    return first ? first : first_fit(bits, page, 0, count, alignment);
}

static void clear(uint64_t *bits, size_t from, size_t end) {
    for (; from < end; from = bits_next_word(from))
        word_clear_bits(&bits[from / WORD_BITS], bits_mask(from, end));
}

bool span_claim(size_t index, size_t first, size_t count) {
    uint64_t *bits = span_bits(index);
    for (size_t at = first, end = first + count; at < end; at = bits_next_word(at)) {
        uint64_t *word = &bits[at / WORD_BITS], mask = bits_mask(at, end);
        uint64_t seen;
        do {
            seen = __atomic_load_n(word, __ATOMIC_RELAXED);
            if (unlikely(seen & mask)) {
                clear(bits, first, at);
                return false;
            }
        } while (!word_replace(word, seen, seen | mask));
    }
    return true;
}

/* A tiny object stays within one word of the bitmap, which is then searched without a loop. */
size_t span_take_tiny(size_t index, size_t page, size_t count) {
    uint64_t *bits = span_bits(index) + page * PAGE_WORDS;
    size_t start = span_search_start(page);
    uint64_t preferred = UINT64_MAX << start % WORD_BITS;
    for (size_t step = 0; step <= PAGE_WORDS; step++, preferred = UINT64_MAX) {
        size_t at = (start / WORD_BITS + step) % PAGE_WORDS;
        uint64_t seen = __atomic_load_n(&bits[at], __ATOMIC_RELAXED);
        uint64_t places = bits_short_runs(~seen, count) & preferred;
        if (!places)
            continue;
        size_t place = (size_t)__builtin_ctzll(places);
        if (likely(word_replace(&bits[at], seen, seen | bits_ones(count) << place)))
            return page * PAGE_GRANULES + at * WORD_BITS + place + 1;
    }
    return 0;
}

void span_release(size_t index, size_t first, size_t count) {
    ASSERT(bits_find(span_bits(index), first, first + count, false) == first + count);
    if (likely(first % WORD_BITS + count <= WORD_BITS))
        word_clear_bits(&span_bits(index)[first / WORD_BITS], bits_ones(count)
                                                                  << first % WORD_BITS);
    else
        clear(span_bits(index), first, first + count);
    struct span *span = span_get(index);
    if (span->crowded && span->released < ROOMY_GRANULES)
        atomic_fetch_add_explicit(&span->released, count, memory_order_relaxed);
}
