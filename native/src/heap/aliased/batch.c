#include "heap/aliased/batch.h"

#include "backend/borders.h"
#include "heap/aliased/alias.h"
#include "heap/canary.h"
#include "heap/shared.h"
#include "os/sys.h"
#include "run/budget.h"
#include "run/coverage.h"

/* What revoking costs, in tenths of a microsecond. The kernel flushes the TLB for each run, and
 * interrupts the process's other running cores to do the same. With many runs it is cheaper to
 * unload the whole view first, and to fault the rest of it in again. */
enum {
    FLUSH_COST = 10,
    SHARED_FLUSH_COST = 40,
    PAGE_COST = 1,
    UNLOADING_COST = 350,
    /* For each page that was in use, unless one fault maps them all. */
    RELOADING_COST = 2,
};

struct batch_totals batch_totals;

static uint64_t shape_on(const struct view *view, size_t page) {
    return record_shape(record_at(view_page(&view->memory, page)));
}

/* Visits each set bit as `page`. */
#define EACH_PAGE(bits)                                                                            \
    for (size_t word = 0, page; word < VIEW_WORDS; word++)                                         \
        for (uint64_t left = (bits)[word];                                                         \
             left && (page = word * WORD_BITS + __builtin_ctzll(left), true); left &= left - 1)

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

/* A ghost, or a mapping of the program's, is private memory, which would be lost. */
static bool can_unload(const struct view *view) {
    return backend->unload && !view->ghosts && !view->tampered;
}

static bool is_one_huge_page(const struct view *view) {
    return view->whole && span_get(view->span)->huge;
}

static bool is_worth_unloading(const struct view *view, size_t runs, size_t pages) {
    size_t flushing = runs * (__libc_single_threaded ? FLUSH_COST : SHARED_FLUSH_COST);
    size_t reloading = span_get(view->span)->huge ? 0 : (size_t)view->reach * RELOADING_COST;
    return can_unload(view) &&
           (is_one_huge_page(view) || flushing + pages * PAGE_COST > UNLOADING_COST + reloading);
}

void batch_prepare(struct view *const *views, size_t count) {
    if (count == 1 || __libc_single_threaded || !backend->unload_all)
        return;
    const struct view_memory *unloaded[UNLOADED_AT_ONCE];
    size_t chosen = 0;
    runtime_lock();
    for (struct view *const *view = views; view < views + count; view++)
        if (batch_is_waiting(*view) && can_unload(*view) &&
            (is_one_huge_page(*view) || batch_has_died(*view)))
            unloaded[chosen++] = &(*view)->memory;
    if (chosen > 1)
        backend->unload_all(unloaded, chosen);
    runtime_unlock();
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

/* What came through a canary is a neighbour's overrun, and is reported as that. */
static SLOW_PATH void examine(uintptr_t address, size_t size, size_t damage,
                              stale_write_visitor *visit) {
    if (damage < size && !(damage == 0 && canary_front_damage(canonical_of(address))))
        visit(address + damage);
    granules_clear(canonical_of(address), size / GRANULE + 1);
}

static FLAT void release(const struct view *view, const uint64_t *objects,
                         stale_write_visitor *visit) {
    const uintptr_t base = view->memory.base, span = view->memory.span;
    const struct record *records = record_at(base);
    /* They may have left the cache by now, and can come back all at once. */
    EACH_PAGE (objects) {
        uint64_t shape = record_shape(&records[page]);
        const char *bytes = (const char *)span + page * PAGE + SHAPE_GET(shape, START) * GRANULE;
        size_t size = lesser(SHAPE_GET(shape, SIZE), KIB);
        for (size_t at = 0; at < size; at += CACHE_LINE)
            __builtin_prefetch(bytes + at, 1);
        __builtin_prefetch(bytes + size, 1);
        __builtin_prefetch(span_bits(view->span) + page * PAGE_GRANULES / WORD_BITS, 1);
    }
    size_t pages = 0, bytes = 0;
    EACH_PAGE (objects) {
        uint64_t shape = record_shape(&records[page]);
        size_t offset = page * PAGE + SHAPE_GET(shape, START) * GRANULE;
        size_t size = SHAPE_GET(shape, SIZE);
        size_t damage = poison_remove(base + offset, span + offset, size);
        if (unlikely(damage != SIZE_MAX))
            examine(base + offset, size, damage, visit);
        pages += (offset % PAGE + size) / PAGE + 1;
        bytes += size;
    }
    /* Apart, as with threads each release is atomic and would wait for the stores above. */
    EACH_PAGE (objects) {
        uint64_t shape = record_shape(&records[page]);
        span_release(view->span, page * PAGE_GRANULES + SHAPE_GET(shape, START) - 1,
                     granules_for(SHAPE_GET(shape, SIZE)));
    }
    alias_dead_pages += pages;
    batch_totals.bytes -= (long)bytes;
}

/* The poison is checked last, when no thread can write any more. */
void batch_close(struct view *view, stale_write_visitor *visit) {
    ASSERT_LOCKED();
    uint64_t objects[VIEW_WORDS];
    for (size_t word = 0; word < VIEW_WORDS; word++) {
        objects[word] = __atomic_load_n(&view->queued[word], __ATOMIC_ACQUIRE);
        if (objects[word]) {
            word_clear_bits(&view->queued[word], objects[word]);
            word_set_bits(&view->dead[word], objects[word]);
        }
    }
    size_t count = bits_count(objects, VIEW_WORDS);
    if (!count)
        return;
    ASSERT(view_is_mapped(view));
    batch_totals.objects -= (long)count;
    if (!view_unmap_if_dead(view) && !revoke_objects(view, objects, count))
        while (count--)
            coverage_count_lost();
    release(view, objects, visit);
}

void shared_close_if_queued(uintptr_t address, stale_write_visitor *visit) {
    if (!shared_holds(address) || !batch_holds(address))
        return;
    runtime_lock();
    batch_close(view_at(address), visit);
    runtime_unlock();
}
