#include "scan/reclaim_cells.h"

#include "heap/sparse/sparse_heap.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/options.h"
#include "scan/mark.h"

#define MIN_FREED_BYTES (4 * MIB)
/* Freed objects that only other freed ones lead to are kept up to this, and as much again as is
 * live. One stale pointer to a queue's old node would otherwise keep every later one. */
#define CHAIN_BYTES (16 * MIB)
/* Its table entry, and those of its pages. */
#define CELL_OVERHEAD (sizeof(struct cell) + CELL_PAGES * sizeof(uint64_t))

static size_t freed_bytes, freed_count, threshold = MIN_FREED_BYTES;
static uint64_t serial_at_last_try;

static struct {
    size_t queued;
    bool out_of_memory;
} scan;

static uint32_t *queue(void) {
    return region_table(REGION_SPARSE_WORK);
}

static size_t weight_of(const struct cell *cell) {
    bool is_packed = cell_tract(cell)->store && !cell->kept;
    return CELL_OVERHEAD + round_up(slot_size(cell->size), is_packed ? GRANULE : PAGE);
}

void reclaim_cells_count_freed(const struct cell *cell) {
    freed_bytes += weight_of(cell);
    freed_count++;
}

bool reclaim_cells_is_due(void) {
    return options.reclaim_after ? freed_count >= options.reclaim_after : freed_bytes >= threshold;
}

static void queue_if_freed(uintptr_t address, uint8_t *marks) {
    const struct cell *cell = cell_at(address);
    if (cell->state != CELL_FREED || marks[cell_index(cell)])
        return;
    marks[cell_index(cell)] = 1;
    if (region_grow(REGION_SPARSE_WORK, (scan.queued + 1) * sizeof *queue()))
        queue()[scan.queued++] = cell_index(cell);
    else
        scan.out_of_memory = true;
}

/* Nearest first. */
static void mark_from_freed(size_t budget) {
    size_t held = scan.queued;
    for (size_t next = 0, spent = 0; next < scan.queued && spent < budget; next++) {
        struct object object = cell_describe(cell_get(queue()[next]));
        mark_contents(&object);
        spent += next < held ? 0 : weight_of(cell_get(queue()[next]));
    }
}

struct totals {
    size_t bytes, weight;
};

static void weigh(const struct object *object, void *context) {
    struct totals *totals = context;
    totals->bytes += padded_size(object->size);
    totals->weight += weight_of(cell_at(object->address));
}

static void start_counting(void) {
    freed_bytes = freed_count = 0;
    serial_at_last_try = allocations_so_far();
}

bool reclaim_unreachable_cells(void) {
    scan.queued = 0;
    scan.out_of_memory = false;
    size_t bytes_read = mark_all(&sparse_heap, queue_if_freed);
    if (!bytes_read)
        return false;
    struct totals live = {0};
    sparse_heap.each_live(weigh, &live);
    mark_from_freed(CHAIN_BYTES + live.weight);
    if (scan.out_of_memory)
        return false;
    mark_sweep();
    start_counting();
    size_t root_bytes = bytes_read - lesser(live.bytes, bytes_read);
    threshold = greater(MIN_FREED_BYTES, (root_bytes + live.weight) / 2);
    journal_add(JOURNAL_WORD_SCANS, 1);
    return true;
}

void reclaim_oldest_cells(void) {
    WARN_ONCE("--mode survive could not look for pointers to freed objects, so it reuses "
              "the oldest: that needs /proc, a free descriptor, and threads that do not "
              "block signal 33");
    sparse_give_back_older(serial_at_last_try);
    start_counting();
}
