#include "heap/aliased/guarded.h"

#include "backend/borders.h"
#include "heap/aliased/alias.h"
#include "heap/heap.h"
#include "os/check.h"

#include <string.h>

enum {
    /* The pages that a tier's first view offers; each later one offers twice as many. A short
     * program should not pay for guards, and for a huge page, that it will not use. */
    FIRST_WIDTH = 32
};

struct owned {
    struct view *view;
    uint16_t page, end;
    bool is_fresh;
};

static __thread struct owned owned_views[TIER_COUNT - TIER_EMPTY];
static size_t widths[TIER_COUNT - TIER_EMPTY];

static enum tier tier_for(size_t size) {
    return !size ? TIER_EMPTY : size <= PAGE ? TIER_GUARDED_SHORT : TIER_GUARDED_LONG;
}

/* Where the guard of an object on these pages goes. Past the view if there is no such place. */
static size_t guard_for(size_t page, size_t pages) {
    return heap_guard_side == GUARD_AFTER ? page + pages : page - 1;
}

static size_t page_guarded_by(size_t guard) {
    return heap_guard_side == GUARD_AFTER ? guard - 1 : guard + 1;
}

uintptr_t guarded_page_of(uintptr_t address) {
    const struct view *view = view_at(address);
    size_t page = page_in_view(address);
    bool is_guard = view->tier > TIER_EMPTY && bits_test(view->guards, page);
    return is_guard ? view_page(&view->memory, page_guarded_by(page)) : address;
}

static bool can_guard(const struct view *view, size_t page) {
    return page < VIEW_PAGES && (bits_test(view->guards, page) || bits_test(view->available, page));
}

static bool make_guard(struct view *view, size_t page) {
    if (bits_test(view->guards, page))
        return true;
    view_split(view, page);
    if (!backend_revoke(&view->memory, page, 1))
        return false;
    bits_set(view->guards, page);
    bits_clear(view->available, page);
    return true;
}

static uintptr_t take_empty(struct owned *owned) {
    struct view *view = owned->view;
    size_t page = bits_find(view->available, owned->page, VIEW_PAGES, true);
    if (page == VIEW_PAGES)
        return 0;
    owned->page = page + 1;
    view_hand_out(view, page, 1);
    return view_page(&view->memory, page);
}

uintptr_t guarded_take(size_t size, size_t alignment) {
    struct owned *owned = &owned_views[tier_for(size) - TIER_EMPTY];
    struct view *view = owned->view;
    if (!view || !size)
        return view ? take_empty(owned) : 0;
    size_t pages = round_up(size, PAGE) / PAGE;
    size_t offset = heap_guard_side == GUARD_AFTER ? pages * PAGE - round_up(size, alignment) : 0;
    for (size_t page = owned->page;
         (page = bits_find(view->available, page, owned->end, true)) + pages <= owned->end;
         page++) {
        size_t guard = guard_for(page, pages);
        uintptr_t address = view_page(&view->memory, page) + offset;
        struct slot_granules slot = view_slot(view, address, size);
        bool is_ready = guard < VIEW_PAGES && bits_test(view->guards, guard);
        if (!(pages == 1 ? is_ready : can_guard(view, guard)) ||
            bits_find(view->available, page, page + pages, false) < page + pages ||
            !span_claim(view->span, slot.first, slot.count))
            continue;
        if (!make_guard(view, guard)) {
            span_release(view->span, slot.first, slot.count);
            return 0;
        }
        owned->page = page + pages;
        view_hand_out(view, page, pages);
        backend_grant(&view->memory, page, pages);
        return address;
    }
    return 0;
}

/* Guards are never given up, so they bypass the budget of borders and its ages. */
static bool close_guards(struct view *view, const uint64_t guards[VIEW_WORDS]) {
    if (!backend->has_borders)
        return view_revoke_all(view, guards);
    bool closed = true;
    for (struct run run = {0}; closed && bits_next_run(guards, VIEW_PAGES, &run);) {
        size_t count = run.end - run.start;
        closed = (backend->poison && backend->poison(&view->memory, run.start, count)) ||
                 borders_close(&view->memory, run.start, count);
    }
    return closed;
}

/* One call lays the guards of all the short objects to come. They stay for as long as the view. */
static bool lay_guards(struct view *view, size_t end) {
    uint64_t used[VIEW_WORDS], guards[VIEW_WORDS] = {0};
    span_used_pages(view->span, used);
    for (size_t page = 0; page < end; page++) {
        size_t guard = guard_for(page, 1);
        if (bits_test(used, page) || !bits_test(view->available, page) || !can_guard(view, guard))
            continue;
        if (!bits_test(view->guards, guard))
            bits_set(guards, guard);
        page++;
    }
    /* A page that has its guard must not become the next one's. */
    for (size_t page = 0; page < VIEW_PAGES; page++) {
        size_t guard = guard_for(page, 1);
        if (bits_test(guards, page) && guard < VIEW_PAGES && bits_test(view->guards, guard))
            bits_clear(guards, page);
    }
    size_t first = bits_find(guards, 0, VIEW_PAGES, true);
    if (first == VIEW_PAGES)
        return true;
    view_split(view, first);
    if (!close_guards(view, guards))
        return false;
    for (size_t word = 0; word < VIEW_WORDS; word++) {
        view->guards[word] |= guards[word];
        view->available[word] &= ~guards[word];
    }
    return true;
}

/* Long objects differ in length, so the guards of those that are gone would be in the way. */
static void lift_idle_guards(struct view *view) {
    uint64_t idle[VIEW_WORDS] = {0};
    for (size_t page = 0; (page = bits_find(view->guards, page, VIEW_PAGES, true)) < VIEW_PAGES;
         page++)
        if (bits_test(view->available, page_guarded_by(page)))
            bits_set(idle, page);
    for (struct run run = {0}; bits_next_run(idle, VIEW_PAGES, &run);) {
        if (backend->reopen(&view->memory, run.start, run.end - run.start)) {
            bits_fill(view->guards, run.start, run.end, false);
            bits_fill(view->available, run.start, run.end, true);
        }
    }
}

static bool close_whole(struct view *view) {
    if (!view->whole)
        return true;
    if (!backend_revoke(&view->memory, 0, VIEW_PAGES))
        return false;
    view->whole = false;
    bits_fill(view->guards, 0, VIEW_PAGES, true);
    return true;
}

static bool prepare(struct view *view, size_t end) {
    if (view->tier == TIER_EMPTY)
        return close_whole(view);
    if (view->tier == TIER_GUARDED_LONG) {
        lift_idle_guards(view);
        return true;
    }
    if (end == VIEW_PAGES)
        span_fill(view->span);
    return lay_guards(view, end);
}

bool guarded_refill(size_t size) {
    ASSERT_LOCKED();
    enum tier tier = tier_for(size);
    struct owned *owned = &owned_views[tier - TIER_EMPTY];
    if (owned->view) {
        if (owned->is_fresh && !owned->page)
            span_mark_crowded(owned->view->span);
        view_release(owned->view, false);
    }
    *owned = (struct owned){0};
    struct view *view = view_acquire(tier, false);
    if (!view)
        return false;
    size_t *width = &widths[tier - TIER_EMPTY];
    *width = tier == TIER_GUARDED_SHORT ? lesser(greater(2 * *width, FIRST_WIDTH), VIEW_PAGES)
                                        : VIEW_PAGES;
    if (!prepare(view, *width)) {
        view_release(view, false);
        return false;
    }
    *owned = (struct owned){view, 0, *width, !view->made && *width == VIEW_PAGES};
    return true;
}

void guarded_release_views(void) {
    for (size_t i = 0; i < COUNT_OF(owned_views); i++)
        if (owned_views[i].view)
            view_release(owned_views[i].view, true);
}

void guarded_forget_views(void) {
    memset(owned_views, 0, sizeof owned_views);
}

size_t guarded_bytes(void) {
    ASSERT_LOCKED();
    size_t count = 0;
    for (size_t index = 0; index < span_count; index++)
        count += span_get(index)->tier > TIER_EMPTY && span_get(index)->view_count;
    return count * VIEW_BYTES;
}
