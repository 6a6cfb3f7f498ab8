#include "heap/aliased/batch.h"

#include "backend/borders.h"
#include "heap/aliased/alias.h"
#include "heap/canary.h"
#include "heap/shared.h"
#include "os/sys.h"
#include "run/budget.h"
#include "run/coverage.h"

/* What revoking costs, in tenths of a microsecond. The kernel flushes the TLB for each run, one
 * page at a time. It is cheaper to unload the whole view first, and to fault the rest of it in
 * again. */
enum {
    RUN_COST = 16,
    PAGE_COST = 4,
    UNLOADING_COST = 250,
    /* For each page that was in use, unless one fault maps them all. */
    RELOADING_COST = 2,
};

static uint64_t shape_on(const struct view *view, size_t page) {
    return record_shape(record_at(view_page(&view->memory, page)));
}

static uintptr_t address_on(const struct view *view, size_t page) {
    return view_page(&view->memory, page) + SHAPE_GET(shape_on(view, page), START) * GRANULE;
}

/* Visits each set bit as `page`. */
#define EACH_PAGE(bits)                                                                            \
    for (size_t page = 0; (page = bits_find(bits, page, VIEW_PAGES, true)) < VIEW_PAGES; page++)

static void add_later_pages(const struct view *view, const uint64_t *objects, uint64_t *pages) {
    EACH_PAGE (objects)
        bits_fill(pages, page, page + shape_pages(view, shape_on(view, page)), true);
}

/* Revoking a dead page again costs little, and makes one run of two. Returns the runs. */
static size_t join_runs(const struct view *view, uint64_t *pages) {
    size_t count = 0, last_end = 0;
    for (struct run run = {0}; bits_next_run(pages, VIEW_PAGES, &run); last_end = run.end) {
        if (last_end && !view->ghosts &&
            bits_find(view->dead, last_end, run.start, false) == run.start)
            bits_fill(pages, last_end, run.start, true);
        else
            count++;
    }
    return count;
}

static bool is_worth_unloading(const struct view *view, size_t runs, size_t pages) {
    bool is_huge = span_get(view->span)->huge;
    /* A ghost, or a mapping of the program's, is private memory, which would be lost. */
    if (!backend->unload || view->ghosts || view->tampered)
        return false;
    return (is_huge && view->whole) ||
           runs * RUN_COST + pages * PAGE_COST >
               UNLOADING_COST + (is_huge ? 0 : (size_t)view->reach * RELOADING_COST);
}

/* A read maps the pages around it too, and a write only its own. The kernel reads for us, as
 * another thread may free the object meanwhile. */
static void reload(const struct view *view) {
    for (size_t page = 0; page < view->reach; page++)
        if (SHAPE_GET(shape_on(view, page), STATE) == RECORD_LIVE &&
            sys_readable(view_page(&view->memory, page)))
            return;
}

/* The caller has made what room it could, so the budget has no say. */
static bool revoke_with_borders(struct view *view, const uint64_t *pages) {
    bool revoked = true;
    for (struct run run = {0}; bits_next_run(pages, VIEW_PAGES, &run);)
        revoked &= borders_revoke(&view->memory, run.start, run.end - run.start) ||
                   borders_close(&view->memory, run.start, run.end - run.start);
    if (!revoked)
        budget_warn(LIMIT_MAPPINGS);
    return revoked;
}

static bool revoke_objects(struct view *view, const uint64_t objects[VIEW_WORDS], size_t count) {
    uint64_t pages[VIEW_WORDS];
    __builtin_memcpy(pages, objects, sizeof pages);
    if (view->tier >= TIER_MEDIUM)
        add_later_pages(view, objects, pages);
    if (backend->has_borders)
        return revoke_with_borders(view, pages);
    bool unloads = is_worth_unloading(view, join_runs(view, pages), count);
    if (unloads) {
        backend->unload(&view->memory);
        view->whole = false;
    }
    view_split(view, bits_find(pages, 0, VIEW_PAGES, true));
    bool revoked = view_revoke_all(view, pages);
    if (unloads)
        reload(view);
    return revoked;
}

/* Returns its pages. */
static size_t release(struct view *view, size_t page, stale_write_visitor *visit) {
    uint64_t shape = shape_on(view, page);
    uintptr_t address = address_on(view, page);
    size_t size = SHAPE_GET(shape, SIZE);
    size_t damage = poison_damage(address, canonical_of(address), size);
    /* What came through a canary is a neighbour's overrun, and is reported as that. */
    if (unlikely(damage < size) && !(damage == 0 && canary_front_damage(canonical_of(address))))
        visit(address + damage);
    /* A read out of another object's bounds must not find poison here. */
    granules_clear(canonical_of(address), size / GRANULE + 1);
    span_release(view->span, address % VIEW_BYTES / GRANULE - 1, granules_for(size));
    return shape_pages(view, shape);
}

/* The poison is checked last, when no thread can write any more. */
void batch_close(struct view *view, stale_write_visitor *visit) {
    ASSERT_LOCKED();
    uint64_t objects[VIEW_WORDS], any = 0;
    for (size_t word = 0; word < VIEW_WORDS; word++)
        any |= objects[word] =
            view->queued[word] ? __atomic_exchange_n(&view->queued[word], 0, __ATOMIC_ACQUIRE) : 0;
    if (!any)
        return;
    ASSERT(view_is_mapped(view));
    for (size_t word = 0; word < VIEW_WORDS; word++)
        __atomic_fetch_or(&view->dead[word], objects[word], __ATOMIC_RELAXED);

    bool revoked =
        view_unmap_if_dead(view) || revoke_objects(view, objects, bits_count(objects, VIEW_WORDS));
    /* They have left the cache by now, and can come back all at once. */
    EACH_PAGE (objects) {
        uintptr_t bytes = canonical_of(address_on(view, page));
        __builtin_prefetch((const void *)bytes, 1);
        __builtin_prefetch((const void *)(bytes + SHAPE_GET(shape_on(view, page), SIZE)), 1);
    }
    size_t pages = 0;
    EACH_PAGE (objects) {
        pages += release(view, page, visit);
        if (unlikely(!revoked))
            coverage_count_lost();
    }
    alias_dead_pages += pages;
}

void shared_close_if_queued(uintptr_t address, stale_write_visitor *visit) {
    if (!shared_holds(address) || !batch_holds(address))
        return;
    runtime_lock();
    batch_close(view_at(address), visit);
    runtime_unlock();
}
