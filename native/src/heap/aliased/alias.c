#include "heap/aliased/alias.h"

#include "heap/aliased/guarded.h"
#include "heap/aliased/overlay.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/memory.h"
#include "run/options.h"

#include <string.h>

enum {
    /* A new process uses few pages of its first span, and all of them after about 15,000 objects.
     * That balances the cost of views against the cost of touching, and at fork copying, pages. */
    FIRST_WIDTH = 40,
    WIDENING_DIVISOR = 2000,
    DEAD_BATCH = 64,
    PREFETCHED_PAGES = 4,
};

/* Where a thread stands in its view of a tier. */
struct owned {
    struct view *view;
    uint16_t page, end;
    uint16_t offered, taken;
};

_Atomic size_t alias_dead_pages;

static __thread struct owned owned_views[GROUP_COUNT * TIER_EMPTY];
__thread enum alias_group alias_group;
static __thread size_t unreported_dead;
static size_t widths[TIER_EMPTY];

INLINE struct owned *owned_for(enum tier tier) {
    return &owned_views[alias_group * TIER_EMPTY + tier];
}

/* The misses of objects to come can overlap with each other, and with the program's work. */
INLINE void prefetch_place(const struct view *view, size_t page) {
    size_t granule = span_guess(view->span, page % VIEW_PAGES);
    __builtin_prefetch((const char *)view->memory.base + granule * GRANULE, 1);
    __builtin_prefetch((const char *)view->memory.base + granule * GRANULE + CACHE_LINE, 1);
}

INLINE uintptr_t furnish(struct owned *owned, size_t first_granule, size_t page, size_t pages) {
    struct view *view = owned->view;
    view_hand_out(view, page, pages);
    owned->page = page + pages;
    owned->taken += pages;
    backend_grant(&view->memory, page, pages);
    if (pages > 1)
        prefetch_place(view, page + 2 * pages);
    else if (page % PREFETCHED_PAGES == 0)
        for (size_t ahead = 2; ahead < 2 + PREFETCHED_PAGES; ahead++)
            prefetch_place(view, page + ahead);
    return view->memory.base + first_granule * GRANULE;
}

uintptr_t alias_take(size_t size, size_t alignment) {
    struct owned *owned = owned_for(tier_of(size));
    struct view *view = owned->view;
    if (unlikely(!view))
        return 0;
    size_t count = granules_for(size);
    for (size_t page = owned->page;; page++) {
        page = bits_find(view->available, page, owned->end, true);
        if (unlikely(page >= owned->end))
            return 0;
        size_t first = span_find(view->span, page, count, alignment / GRANULE);
        if (unlikely(!first))
            continue;
        size_t end = (first + size / GRANULE) / PAGE_GRANULES + 1;
        if (likely(end == page + 1 || bits_find(view->available, page, end, false) == end) &&
            likely(span_claim(view->span, first - 1, count)))
            return furnish(owned, first, page, end - page);
    }
}

uintptr_t alias_take_tiny(size_t size) {
    struct owned *owned = owned_for(TIER_TINY);
    size_t page = owned->page;
    while (page < owned->end && unlikely(!bits_test(owned->view->available, page)))
        page++;
    size_t first =
        likely(page < owned->end) ? span_take_tiny(owned->view->span, page, granules_for(size)) : 0;
    return likely(first) ? furnish(owned, first, page, 1) : 0;
}

struct view *alias_give_up_view(size_t size) {
    enum tier tier = tier_of(size);
    struct owned *owned = owned_for(tier);
    struct view *view = owned->view;
    if (!view)
        return NULL;
    /* Long objects leave more gaps between them. */
    size_t fair_share = owned->offered / (tier < TIER_MEDIUM ? 2 : 4);
    bool was_whole = owned->end == VIEW_PAGES && owned->offered > VIEW_PAGES / 2;
    if (was_whole && owned->taken < fair_share)
        span_mark_crowded(view->span);
    view_release(view, false);
    *owned = (struct owned){0};
    return view;
}

static size_t widen(enum tier tier, size_t size) {
    size_t width = widths[tier];
    width = width ? width + 1 + width * width / WIDENING_DIVISOR : (size_t)FIRST_WIDTH >> tier;
    return widths[tier] = lesser(width + size / PAGE * 4, VIEW_PAGES);
}

bool alias_refill(size_t size) {
    ASSERT_LOCKED();
    enum tier tier = tier_of(size);
    struct owned *owned = owned_for(tier);
    ASSERT(!owned->view);
    bool is_batched = options.fast && alias_group != GROUP_EXACT && tier < TIER_BIG;
    *owned = (struct owned){.view = view_acquire(tier, is_batched)};
    if (!owned->view)
        return false;
    owned->view->is_batched = is_batched;
    owned->end = widen(tier, size);
    /* Not before the tier uses all of a span: a huge page is all there at once. */
    if (owned->end == VIEW_PAGES)
        span_fill(owned->view->span);
    owned->offered = bits_count(owned->view->available, VIEW_WORDS);
    return true;
}

static SLOW_PATH void undo_tampering(uintptr_t address, size_t pages) {
    overlay_remove(round_down(address, PAGE), pages * PAGE, OVERLAY_MAPPED | OVERLAY_WIPED);
    bool changed = false;
    for (size_t i = 0; i < pages; i++)
        changed |= SHAPE_GET(
            atomic_fetch_and(&record_at(address)[i].shape, ~SHAPE_MASK(PROTECTION)), PROTECTION);
    if (changed)
        memory_protect(round_down(address, PAGE), pages * PAGE, PROT_READ_WRITE);
}

bool alias_revoke(uintptr_t address, struct slot_granules slot, size_t pages) {
    struct view *view = view_at(address);
    size_t page = page_in_view(address);
    ASSERT(view_is_mapped(view) && !bits_test(view->dead, page));
    ASSERT(SHAPE_GET(record_shape(record_at(address)), STATE) == RECORD_FREED);
    if (unlikely(view->tampered))
        undo_tampering(address, pages);
    bool revoked = true;
    if (likely(slot.count)) { /* an empty object's page was never open */
        view_split(view, page);
        revoked = backend_revoke(&view->memory, page, pages);
        span_release(view->span, slot.first, slot.count);
    }
    view_note_page(view->dead, page);

    unreported_dead += pages;
    if (unlikely(unreported_dead >= DEAD_BATCH || options.reclaim_after)) {
        atomic_fetch_add_explicit(&alias_dead_pages, unreported_dead, memory_order_relaxed);
        unreported_dead = 0;
    }
    return revoked;
}

void alias_thread_exit(void) {
    runtime_lock();
    for (size_t i = 0; i < COUNT_OF(owned_views); i++)
        if (owned_views[i].view)
            view_release(owned_views[i].view, true);
    guarded_release_views();
    alias_forget_views();
    alias_dead_pages += unreported_dead;
    unreported_dead = 0;
    runtime_unlock();
}

void alias_forget_views(void) {
    memset(owned_views, 0, sizeof owned_views);
    guarded_forget_views();
}
