#include "sparse/recycle.h"

#include "os/journal.h"
#include "os/options.h"
#include "os/thread.h"
#include "scan/roots.h"
#include "sparse/place.h"
#include "sparse/store.h"

#define MIN_FREED_BYTES (4 * MIB)
/* Freed objects that only other freed ones lead to are kept up to this, and as much again as is
 * live. One stale pointer to a queue's old node would otherwise keep every later one. */
#define CHAIN_BYTES (16 * MIB)
/* Its table entry, and those of its pages. */
#define CELL_OVERHEAD (sizeof(struct cell) + CELL_PAGES * sizeof(uint64_t))

enum {
    /* A small object outlasts so many allocations even if the scan sees no pointer to it. */
    GRACE_ALLOCATIONS = 4096
};

static size_t freed_bytes, freed_count, threshold = MIN_FREED_BYTES;
static uint64_t serial_at_last_try;

static struct {
    size_t queued, root_bytes;
    bool out_of_memory;
} scan;

static uint32_t *queue(void) {
    return region_table(REGION_SPARSE_WORK);
}

static size_t weight_of(const struct cell *cell) {
    bool is_packed = cell_tract(cell)->store && !cell->kept;
    return CELL_OVERHEAD + round_up(slot_size(cell->size), is_packed ? GRANULE : PAGE);
}

void recycle_count_freed(const struct cell *cell) {
    freed_bytes += weight_of(cell);
    freed_count++;
}

bool recycle_is_due(void) {
    return options.reclaim_after ? freed_count >= options.reclaim_after : freed_bytes >= threshold;
}

static void mark_words(const uintptr_t *word, const uintptr_t *end, void *context) {
    (void)context;
    for (; word < end; word++) {
        if (likely(!region_holds(REGION_SPARSE, untagged(*word))))
            continue;
        struct cell *cell = cell_at(untagged(*word));
        if (cell->state != CELL_FREED || cell->marked)
            continue;
        cell->marked = true;
        if (region_grow(REGION_SPARSE_WORK, (scan.queued + 1) * sizeof *queue()))
            queue()[scan.queued++] = cell_index(cell);
        else
            scan.out_of_memory = true;
    }
}

static void mark_root(const uintptr_t *start, const uintptr_t *end, void *context) {
    scan.root_bytes += (end - start) * sizeof *start;
    mark_words(start, end, context);
}

/* What was written past an object's end may be pointers too. */
static void mark_contents(const struct cell *cell) {
    uintptr_t start = cell_object(cell), size = padded_size(cell->size);
    if (cell->kept || !cell_tract(cell)->store) {
        census_read_range(start, start + size + (cell->kept ? GAP_BYTES : 0), cell->kept,
                          mark_words, NULL);
        return;
    }
    const uintptr_t *words = cell->hot ? (void *)start : store_place(start);
    mark_words(words, words + size / sizeof *words, NULL);
}

/* Returns the weight of the live objects. */
static size_t mark_from_live(void) {
    size_t bytes = 0;
    census_read_all(mark_root, NULL);
    for (const struct cell *cell = cell_next(NULL); cell; cell = cell_next(cell)) {
        if (cell->state == CELL_LIVE) {
            mark_contents(cell);
            bytes += weight_of(cell);
        }
    }
    return bytes;
}

/* Nearest first. */
static void mark_from_freed(size_t budget) {
    size_t held = scan.queued;
    for (size_t next = 0, spent = 0; next < scan.queued && spent < budget; next++) {
        mark_contents(cell_get(queue()[next]));
        spent += next < held ? 0 : weight_of(cell_get(queue()[next]));
    }
}

/* Gives back the unmarked cells that were freed by these serial numbers. */
static void sweep(uint64_t small_by, uint64_t others_by) {
    for (struct cell *cell = cell_next(NULL); cell; cell = cell_next(cell)) {
        if (cell->state != CELL_FREED)
            continue;
        uint64_t serial = moment_unpack(cell->freed, 0).serial;
        if (!cell->marked && serial <= (cell_tract(cell)->store ? small_by : others_by))
            place_give_back(cell);
        cell->marked = false;
    }
    freed_bytes = freed_count = 0;
    serial_at_last_try = thread_serial();
}

/* Not inlined, so that the callers' registers are saved on the stack before it is read. */
__attribute__((noinline)) bool recycle_unreachable(void) {
    __builtin_unwind_init();
    scan.queued = scan.root_bytes = 0;
    scan.out_of_memory = false;
    if (!roots_visit(&(struct roots){.visit = mark_root}))
        return false;
    size_t live_bytes = mark_from_live();
    mark_from_freed(CHAIN_BYTES + live_bytes);
    if (scan.out_of_memory)
        return false;
    sweep(thread_serial() - lesser(thread_serial(), GRACE_ALLOCATIONS), UINT64_MAX);
    threshold = greater(MIN_FREED_BYTES, (scan.root_bytes + live_bytes) / 2);
    journal_add(JOURNAL_WORD_SCANS, 1);
    return true;
}

void recycle_oldest(void) {
    WARN_ONCE("--mode survive could not look for pointers to freed objects, so it reuses "
              "the oldest: that needs /proc, a free descriptor, and threads that do not "
              "block signal 33");
    /* There may have been no survey either. */
    for (struct cell *cell = cell_next(NULL); cell; cell = cell_next(cell))
        cell->hot |= cell->state == CELL_FREED;
    sweep(serial_at_last_try, serial_at_last_try);
}
