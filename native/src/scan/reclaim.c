#include "scan/reclaim.h"

#include "alias/alias.h"
#include "heap/large.h"
#include "os/options.h"
#include "scan/head_start.h"
#include "scan/mark.h"

#include <emmintrin.h>

enum {
    PAGE_SHIFT = 12,
    /* Its record and its page-table entry. */
    DEAD_PAGE_BYTES = sizeof(struct record) + sizeof(uint64_t),
    MIN_DEAD_PAGES = 3 * MIB / DEAD_PAGE_BYTES,
    /* Reading this much takes about 2% of the time of one malloc and free, and dead pages then
     * stay within a quarter of the memory that is read. */
    SCAN_BYTES_PER_DEAD_PAGE = 128,
};

static size_t threshold = MIN_DEAD_PAGES;

static uint64_t marked_bits(const uint8_t *marks) {
    uint64_t bits = 0;
    for (size_t i = 0; i < WORD_BITS; i += sizeof(__m128i)) {
        __m128i bytes = _mm_load_si128((const __m128i *)(marks + i));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_slli_epi16(bytes, 7)) << i;
    }
    return bits;
}

/* A pointer into any page of an object keeps all of them. */
static void sweep_long_objects(struct view *view, const uint64_t *marked) {
    for (size_t page = 0;
         (page = bits_find(view->dead, page, WINDOW_PAGES, true)) < WINDOW_PAGES;) {
        size_t end = page + shape_pages(record_shape(record_at(window_page(&view->window, page))));
        if (bits_find(marked, page, end, true) == end) {
            bits_fill(view->dead, page, page + 1, false);
            bits_fill(view->stale, page, end, true);
            view->cleared++;
        }
        page = end;
    }
}

static void sweep_view(struct view *view, const uint8_t *marks) {
    uint64_t marked[WINDOW_WORDS];
    for (size_t word = 0; word < WINDOW_WORDS; word++)
        marked[word] = marked_bits(marks + word * WORD_BITS);
    if (view->tier >= TIER_MEDIUM) {
        sweep_long_objects(view, marked);
        return;
    }
    for (size_t word = 0; word < WINDOW_WORDS; word++) {
        uint64_t cleared = view->dead[word] & ~marked[word];
        view->dead[word] &= ~cleared;
        view->stale[word] |= cleared;
        view->cleared += __builtin_popcountll(cleared);
    }
}

static void sweep(const uint8_t *marks) {
    for (size_t index = 0; index < view_count; index++)
        if (view_get(index)->state != VIEW_VACANT)
            sweep_view(view_get(index), marks + index * WINDOW_PAGES);
}

static void reclaim_now(void) {
    size_t cost = mark_and_sweep(REGION_ALIASES, PAGE_SHIFT, sweep);
    alias_dead_pages = large_dead_bytes = 0;
    if (cost) {
        views_recycle();
        threshold = greater(MIN_DEAD_PAGES, cost / SCAN_BYTES_PER_DEAD_PAGE);
    } else {
        views_compress();
        threshold *= 2;
    }
}

void reclaim_if_due(void) {
    size_t due = options.reclaim_after ? options.reclaim_after : threshold;
    if (alias_dead_pages + large_dead_bytes / DEAD_PAGE_BYTES >= due && !head_start_is_running())
        reclaim_now();
}
