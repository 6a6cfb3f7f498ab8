#include "heap/aliased/view.h"

#include "os/check.h"
#include "os/memory.h"
#include "run/budget.h"

#include <string.h>

#define RECORD_BYTES (VIEW_PAGES * sizeof(struct record))

enum {
    /* A view with fewer pages to offer is not worth reopening. */
    WORTHWHILE_PAGES = VIEW_PAGES / 4,
    WORTHWHILE_WHEN_SCARCE = VIEW_PAGES / 32,
    /* A span of the smallest objects needs about this many. */
    VIEWS_PER_FULL_SPAN = 80,
    /* Places that a mapping of the program's has taken. */
    MAX_COLLISIONS = 1024,
};

size_t view_count;

static size_t mapped_count;
/* Every view that is not vacant, in the order of last use. */
static TAILQ_HEAD(, view) by_age = TAILQ_HEAD_INITIALIZER(by_age);
static STAILQ_HEAD(, view) vacant = STAILQ_HEAD_INITIALIZER(vacant);

static struct record *records_of(const struct view *view) {
    return record_at(view->memory.base);
}

static struct view *take_vacant(void) {
    struct view *view = STAILQ_FIRST(&vacant);
    if (view) {
        STAILQ_REMOVE_HEAD(&vacant, in_queue);
        return view;
    }
    size_t count = view_count + 1;
    if (count > ALIASES_LIMIT / VIEW_BYTES || !region_grow(REGION_RECORDS, count * RECORD_BYTES) ||
        !region_grow(REGION_VIEWS, count * sizeof *view))
        return NULL;
    view = view_get(view_count);
    view->memory.base = ALIASES_BASE + view_count * VIEW_BYTES;
    regions[REGION_ALIASES].used = ++view_count * VIEW_BYTES;
    return view;
}

static void note_mapped(struct view *view, int change) {
    span_get(view->span)->view_count += change;
    mapped_count += change;
}

static void start_afresh(struct view *view, size_t span) {
    ASSERT(view->state == VIEW_VACANT);
    if (view->has_records)
        memset(records_of(view), 0, view->reach * sizeof(struct record));
    view->has_records = true;
    memset(view->available, 0xff, sizeof view->available);
    memset(view->dead, 0, sizeof view->dead);
    memset(view->stale, 0, sizeof view->stale);
    memset(view->guards, 0, sizeof view->guards);
    view->ended = view->made = view->cleared = view->reach = 0;
    view->tampered = view->is_batched = false;
    view->whole = true;
    view->span = span;
    view->tier = span_get(span)->tier;
    note_mapped(view, 1);
    TAILQ_INSERT_TAIL(&by_age, view, by_age);
}

static long claim_and_map(struct view *view) {
    if (view->ghosts)
        return -EEXIST;
    long result = backend->maps_spans ? region_map(view->memory.base, VIEW_BYTES, PROT_NONE,
                                                   MAP_PRIVATE | MAP_NORESERVE)
                                      : 0;
    return result < 0 ? result : backend->map(&view->memory);
}

static struct view *map_new(size_t span) {
    for (int tries = 0; tries < MAX_COLLISIONS; tries++) {
        struct view *view = take_vacant();
        if (!view)
            return NULL;
        view->memory.span = span_address(span);
        long result = claim_and_map(view);
        if (result == 0) {
            start_afresh(view, span);
            return view;
        }
        if (result != -EEXIST) {
            STAILQ_INSERT_HEAD(&vacant, view, in_queue);
            return NULL;
        }
    }
    return NULL;
}

static void reopen_stale(struct view *view) {
    /* The page of an empty object is never open. */
    bool are_open = view->tier == TIER_EMPTY ||
                    (backend->reopen_all && backend->reopen_all(&view->memory, view->stale));
    for (struct run run = {0}; bits_next_run(view->stale, VIEW_PAGES, &run);) {
        if (!are_open && !backend->reopen(&view->memory, run.start, run.end - run.start))
            continue;
        memset(records_of(view) + run.start, 0, (run.end - run.start) * sizeof(struct record));
        bits_fill(view->available, run.start, run.end, true);
        bits_fill(view->stale, run.start, run.end, false);
    }
}

static struct view *take_ready(size_t span) {
    for (struct view *view; (view = STAILQ_FIRST(&span_get(span)->ready));) {
        STAILQ_REMOVE_HEAD(&span_get(span)->ready, in_queue);
        if (view->state == VIEW_IDLE && !view->ghosts) {
            reopen_stale(view);
            return view;
        }
    }
    return NULL;
}

static struct view *take_any_ready(enum tier tier) {
    struct view *view = NULL;
    for (size_t span = 0; span < span_count && !view; span++)
        if (span_get(span)->tier == tier)
            view = take_ready(span);
    return view;
}

size_t view_mapped_bytes(void) {
    return backend->maps_spans ? mapped_count * VIEW_BYTES : 0;
}

static enum limit exceeded_limit(void) {
    if (!backend->maps_spans)
        return seccomp_allows(SYS_arch_prctl) ? LIMIT_COUNT : LIMIT_SANDBOX;
    if (!budget_allow_growth())
        return LIMIT_MAPPINGS;
    return budget_allow_views((mapped_count + 1) * VIEW_BYTES) ? LIMIT_COUNT : LIMIT_ADDRESS_SPACE;
}

/* Each costs memory for its records, and one of the process's mappings. */
static bool can_spare_a_view(void) {
    return !backend->has_borders && mapped_count < span_count * VIEWS_PER_FULL_SPAN &&
           exceeded_limit() == LIMIT_COUNT;
}

struct view *view_acquire(enum tier tier, bool prefers_whole) {
    ASSERT_LOCKED();
    enum limit limit = LIMIT_COUNT;
    struct view *view = NULL;
    size_t span;
    if (budget_growth_is_scarce())
        view = take_any_ready(tier);
    if (!view && span_choose(tier, &span) &&
        !(prefers_whole && can_spare_a_view() && (view = map_new(span))) &&
        !(view = take_ready(span))) {
        if ((limit = exceeded_limit()) != LIMIT_COUNT) {
            views_compress();
            limit = exceeded_limit();
        }
        if (limit == LIMIT_COUNT)
            view = map_new(span);
    }
    if (!view) {
        budget_warn(limit == LIMIT_COUNT ? budget_limit_behind_failure() : limit);
        return NULL;
    }
    view->state = VIEW_OWNED;
    view->neglected = false;
    return view;
}

static void unmap(struct view *view) {
    ASSERT(view->state == VIEW_IDLE && !view_has_live_objects(view));
    backend->unmap(&view->memory);
    view->state = VIEW_UNMAPPED;
    note_mapped(view, -1);
}

static void vacate(struct view *view) {
    ASSERT(view->state == VIEW_UNMAPPED && view->made == view->cleared);
    TAILQ_REMOVE(&by_age, view, by_age);
    view->state = VIEW_VACANT;
    STAILQ_INSERT_TAIL(&vacant, view, in_queue);
}

void view_release(struct view *view, bool has_more) {
    ASSERT_LOCKED();
    ASSERT(view->state == VIEW_OWNED);
    view->state = VIEW_IDLE;
    TAILQ_REMOVE(&by_age, view, by_age);
    TAILQ_INSERT_TAIL(&by_age, view, by_age);
    if (has_more) {
        STAILQ_INSERT_HEAD(&span_get(view->span)->ready, view, in_queue);
    } else if (!view->made && !view->ghosts) {
        unmap(view);
        vacate(view);
    }
}

static bool can_unmap(const struct view *view) {
    return view->state == VIEW_IDLE && !view->ghosts && !view_has_live_objects(view);
}

bool view_unmap_if_dead(struct view *view) {
    if (!can_unmap(view))
        return false;
    unmap(view);
    return true;
}

void views_compress(void) {
    ASSERT_LOCKED();
    struct view *view;
    TAILQ_FOREACH (view, &by_age, by_age)
        view_unmap_if_dead(view);
}

static void forget_ready(void) {
    for (size_t span = 0; span < span_count; span++)
        STAILQ_INIT(&span_get(span)->ready);
}

/* Views that a whole cycle did not need are surplus, and so are spans. */
static void release_surplus(void) {
    struct view *view;
    STAILQ_FOREACH (view, &vacant, in_queue) {
        if (view->has_records)
            memory_discard((uintptr_t)records_of(view), RECORD_BYTES);
        view->has_records = false;
    }
    for (size_t span = 0; span < span_count; span++)
        span_release_memory(span);
}

static void recycle(struct view *view) {
    bool pointed_to = view->made != view->cleared;
    bool worthwhile =
        bits_count(view->stale, VIEW_WORDS) + bits_count(view->available, VIEW_WORDS) >=
        (budget_growth_is_scarce() ? WORTHWHILE_WHEN_SCARCE : WORTHWHILE_PAGES);
    if (can_unmap(view) && (!pointed_to || !worthwhile || view->neglected))
        unmap(view);
    if (view->state == VIEW_UNMAPPED && !pointed_to && !view->ghosts)
        vacate(view);
    if (view->state == VIEW_IDLE && worthwhile)
        STAILQ_INSERT_TAIL(&span_get(view->span)->ready, view, in_queue);
    view->neglected = true;
}

void views_recycle(void) {
    ASSERT_LOCKED();
    release_surplus();
    forget_ready();
    for (struct view *view = TAILQ_FIRST(&by_age), *next; view; view = next) {
        next = TAILQ_NEXT(view, by_age);
        recycle(view);
    }
}

void view_live_pages(const struct view *view, uint64_t live[VIEW_WORDS]) {
    memset(live, 0, VIEW_WORDS * sizeof *live);
    for (size_t page = 0; page < view->reach; page++) {
        uint64_t shape = record_shape(&records_of(view)[page]);
        if (SHAPE_GET(shape, STATE) == RECORD_LIVE && SHAPE_GET(shape, SIZE))
            bits_fill(live, page, page + shape_pages(view, shape), true);
    }
}

void view_split_slowly(struct view *view, size_t page) {
    view->whole = false;
    if (backend->split && span_get(view->span)->huge)
        backend->split(&view->memory, page);
}

bool view_revoke_all(struct view *view, const uint64_t pages[VIEW_WORDS]) {
    if (backend->revoke_all && backend->revoke_all(&view->memory, pages))
        return true;
    bool revoked = true;
    for (struct run run = {0}; bits_next_run(pages, VIEW_PAGES, &run);)
        revoked &= backend->revoke(&view->memory, run.start, run.end - run.start);
    return revoked;
}

/* Revokes the guards, and all that was ever handed out but the live objects. */
static void restore_revocations(struct view *view, const struct view_memory *in_parent) {
    uint64_t gaps[VIEW_WORDS] = {0}, live[VIEW_WORDS];
    bits_fill(gaps, 0, view->reach, true);
    view_live_pages(view, live);
    for (size_t word = 0; word < VIEW_WORDS; word++) {
        view->stale[word] |= view->available[word] & gaps[word];
        view->available[word] &= ~gaps[word];
        gaps[word] = (gaps[word] & ~live[word]) | view->guards[word];
    }
    view->whole = !bits_count(gaps, VIEW_WORDS);
    if (!backend->restore)
        (void)view_revoke_all(view, gaps); /* after its warning, the run is not called clean */
    else if (!backend->restore(&view->memory, in_parent, gaps))
        budget_warn(LIMIT_REVOCATION);
}

void view_restore_protections(const struct view *view) {
    for (size_t page = 0; view->tampered && page < view->reach; page++) {
        int change = SHAPE_GET(record_shape(&records_of(view)[page]), PROTECTION);
        if (change)
            memory_protect(view_page(&view->memory, page), PAGE, PROT_READ_WRITE ^ change);
    }
}

static bool remap(struct view *view) {
    const struct view_memory in_parent = view->memory;
    backend->forget(&view->memory);
    if (!view_has_live_objects(view)) {
        view->state = VIEW_UNMAPPED;
        note_mapped(view, -1);
        return true;
    }
    if (backend->map(&view->memory) < 0)
        return false;
    restore_revocations(view, &in_parent);
    view_restore_protections(view);
    return true;
}

bool views_rebuild(void) {
    ASSERT_LOCKED();
    struct view *view;
    forget_ready();
    TAILQ_FOREACH (view, &by_age, by_age) {
        view->ghosts = 0;
        if (view->state == VIEW_UNMAPPED)
            continue;
        if (view->state == VIEW_OWNED)
            STAILQ_INSERT_HEAD(&span_get(view->span)->ready, view, in_queue);
        view->state = VIEW_IDLE;
        if (!backend->maps_spans)
            backend->inherit(&view->memory);
        else if (!remap(view))
            return false;
    }
    return true;
}
