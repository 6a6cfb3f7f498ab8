#include "mode/fast.h"

#include "finding/stale.h"
#include "heap/aliased/batch.h"
#include "heap/free_paths.h"
#include "mode/groups.h"
#include "mode/mode.h"
#include "mode/protected.h"
#include "os/sys.h"
#include "run/coverage.h"
#include "scan/reclaim_mappings.h"

enum {
    /* A thread counts its frees once it has this many, or this much. */
    UNCOUNTED_OBJECTS = 256,
    UNCOUNTED_BYTES = 64 * KIB,
    /* The heap may grow for the queue's sake while that holds less than this part of it. */
    HEAP_SHARE = 16,
    /* After this many more allocations, an object has probably left the cache. */
    CACHED_OBJECTS = 2048,
    NEIGHBOUR_PAGES = 8,
};

__thread struct queue own_queue;

/* Each view with `queuers` is on one of these lists. */
static struct view *waiting, *due;
static _Alignas(CACHE_LINE) _Atomic uint64_t deadline_ms;

static void count_queued(void) {
    coverage_count_frees(JOURNAL_STRIPE_QUEUED, own_queue.objects);
    batch_totals.objects += own_queue.objects;
    batch_totals.bytes += own_queue.bytes;
    own_queue.objects = own_queue.bytes = 0;
}

static void close_view(struct view *view) {
    runtime_lock();
    mappings_make_room_if_short();
    batch_close(view, stale_report_write);
    runtime_unlock();
}

static void make_due(uint64_t queuers) {
    runtime_lock();
    for (struct view **link = &waiting, *view; (view = *link);) {
        if (view->queuers & queuers) {
            *link = view->next_listed;
            view->next_listed = due;
            due = view;
        } else {
            link = &view->next_listed;
        }
    }
    runtime_unlock();
}

/* A thread that still found its bit in `queuers` had queued its object before this. */
static size_t take_due(struct view *views[UNLOADED_AT_ONCE]) {
    size_t count = 0;
    runtime_lock();
    for (; due && count < UNLOADED_AT_ONCE; due = due->next_listed) {
        due->queuers = 0;
        if (batch_is_waiting(due))
            views[count++] = due;
    }
    runtime_unlock();
    return count;
}

/* The lock is open between two views, or the other threads would stand still. */
static void close_views_of(uint64_t queuers) {
    count_queued();
    make_due(queuers);
    struct view *views[UNLOADED_AT_ONCE];
    for (size_t count; (count = take_due(views));) {
        batch_prepare(views, count);
        for (size_t i = 0; i < count; i++)
            close_view(views[i]);
    }
    own_queue.bit = 0;
}

SLOW_PATH void fast_close_all(void) {
    deadline_ms = sys_coarse_ms() + JOURNAL_QUEUE_MILLISECONDS;
    close_views_of(UINT64_MAX);
}

void fast_close_overdue(void) {
    if (unlikely(sys_coarse_ms() >= atomic_load_explicit(&deadline_ms, memory_order_relaxed)))
        fast_close_all();
}

void fast_close_queue(void) {
    if (fast_has_queue())
        close_views_of(own_queue.bit);
}

static NOINLINE void join_queuers(struct view *view) {
    own_queue.bit = (uint64_t)1 << thread_number() % WORD_BITS;
    runtime_lock();
    if (!view->queuers) {
        view->next_listed = waiting;
        waiting = view;
    }
    view->queuers |= own_queue.bit;
    runtime_unlock();
}

static NOINLINE void keep_bounds(void) {
    count_queued();
    if (batch_totals.objects >= JOURNAL_QUEUE_OBJECTS || batch_totals.bytes >= JOURNAL_QUEUE_BYTES)
        fast_close_all();
}

/* With threads, dead views go through a ring for the sake of batch_prepare. One may have been
 * closed meanwhile, or even taken anew. */
static NOINLINE void close_dead(struct view *view) {
    static __thread struct view *ring[UNLOADED_AT_ONCE];
    static __thread size_t next;
    if (__libc_single_threaded || !backend->unload_all) {
        close_view(view);
        return;
    }
    if (ring[next] && batch_has_died(ring[next]))
        close_view(ring[next]);
    ring[next] = view;
    next = (next + 1) % UNLOADED_AT_ONCE;
    if (!next)
        batch_prepare(ring, UNLOADED_AT_ONCE);
}

INLINE void prefetch_object(const struct view *view, size_t page) {
    uint64_t shape = record_shape(record_at(view_page(&view->memory, page)));
    const char *bytes =
        (const char *)view->memory.span + page * PAGE + SHAPE_GET(shape, START) * GRANULE;
    __builtin_prefetch(bytes - GRANULE);
    __builtin_prefetch(bytes + SHAPE_GET(shape, SIZE));
}

/* Old objects tend to be freed in the order of their making, or its reverse. With glibc they would
 * lie in a row, and the processor would fetch the next ones by itself. */
INLINE void prefetch_neighbours(uintptr_t address) {
    prefetch_object(view_at(address), (page_in_view(address) + NEIGHBOUR_PAGES) % VIEW_PAGES);
    prefetch_object(view_at(address), (page_in_view(address) - NEIGHBOUR_PAGES) % VIEW_PAGES);
}

FLAT bool fast_defer(uintptr_t address, size_t size, stack_id release) {
    struct view *view = view_at(address);
    struct moment birth = moment_unpack(record_at(address)->allocated, 0);
    fast_close_overdue();
    if (birth.serial + CACHED_OBJECTS < allocations_so_far())
        prefetch_neighbours(address);
    group_learn(birth);
    atomic_store_explicit(&view->ended,
                          atomic_load_explicit(&view->ended, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    if (unlikely(!batch_can_take(address) || !free_path_is_ordinary(birth.stack, release))) {
        coverage_count_frees(JOURNAL_STRIPE_AT_ONCE, 1);
        return false;
    }
    batch_add(address, size);
    if (unlikely(!(view->queuers & own_queue.bit)))
        join_queuers(view);
    own_queue.bytes += size;
    if (unlikely(++own_queue.objects == UNCOUNTED_OBJECTS || own_queue.bytes >= UNCOUNTED_BYTES))
        keep_bounds();
    if (unlikely(batch_has_died(view)))
        close_dead(view);
    return true;
}

void fast_between_views(struct view *view, size_t size) {
    if (view && batch_has_died(view))
        close_dead(view);
    long allowance = (long)greater(MIB, span_count * VIEW_BYTES / HEAP_SHARE);
    if (batch_totals.bytes + batch_totals.objects * (long)(2 * GRANULE) > allowance &&
        !span_has_room(tier_of(size)))
        fast_close_all();
}

static bool start(void) {
    regions[REGION_POISON].used = POISON_LIMIT;
    return true;
}

/* The thread may be anywhere in the allocator, so no room is made. */
static void finish(void) {
    for (size_t index = 0; index < view_count; index++)
        batch_close(view_get(index), stale_report_write);
    count_queued();
}

const struct mode fast_mode = {
    .start = start,
    .allocate = protected_allocate,
    .release = protected_release,
    .resize = protected_resize,
    .size_of = mode_size_of,
    .finish = finish,
};
