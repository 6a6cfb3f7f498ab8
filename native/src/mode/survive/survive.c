/* --mode survive: each object lies alone in the sparse heap, and stays there after it is freed.
 * Bugs are reported as absorbed, and the program goes on. */
#include "finding/finding.h"
#include "heap/heap.h"
#include "heap/sparse/place.h"
#include "mode/mode.h"
#include "mode/survive/damage.h"
#include "mode/survive/upkeep.h"
#include "os/lock.h"
#include "os/thread.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "scan/reclaim_cells.h"

#include <string.h>

/* If an object this large finds no room, freed ones are given up early. */
#define WORTH_RECYCLING_FOR MIB

static bool start(void) {
    place_init();
    return true;
}

static uint16_t short_thread_number(void) {
    return self.number <= UINT16_MAX ? self.number : 0;
}

static uint64_t now(stack_id stack) {
    return moment_pack((struct moment){.stack = stack, .serial = allocations_so_far()});
}

static struct cell *take_cell(size_t size, size_t alignment, stack_id stack) {
    runtime_lock();
    upkeep_if_due();
    struct cell *cell = place_take(size, alignment);
    if (unlikely(!cell) && size >= WORTH_RECYCLING_FOR) {
        upkeep_reclaim_now();
        cell = place_take(size, alignment);
    }
    if (likely(cell)) {
        coverage_count_unprotected();
        cell->allocated = now(stack);
        cell->alloc_thread = short_thread_number();
        cell->hot = true;
        cell->state = CELL_OPENING;
    }
    runtime_unlock();
    return cell;
}

static SLOW_PATH void *allocate_outside(size_t size, size_t alignment, struct call call) {
    void *object = harden_mode.allocate(size, alignment, call);
    if (object)
        WARN_ONCE("some objects lie packed, where --mode survive cannot absorb their bugs, as "
                  "the process ran short of address space or mappings; raise `ulimit -v` or "
                  "vm.max_map_count");
    return object;
}

/* The page fault is taken without the lock. Anonymous cells are zero already. */
static void *allocate(size_t size, size_t alignment, struct call call) {
    struct cell *cell = take_cell(size, alignment, stack_of_call(call));
    if (unlikely(!cell))
        return allocate_outside(size, alignment, call);
    damage_write_canaries(cell);
    void *object = (void *)cell_object(cell);
    if (cell_tract(cell)->store)
        memset(object, 0, size);
    atomic_store_explicit(&cell->state, CELL_LIVE, memory_order_release);
    return object;
}

/* The cell of the object, live or freed, that starts at `address`. */
static struct cell *cell_of(uintptr_t address) {
    struct cell *cell = region_holds(REGION_SPARSE, address) ? cell_at(address) : NULL;
    return cell && cell->state >= CELL_LIVE && cell_object(cell) == address ? cell : NULL;
}

static bool is_live_outside(uintptr_t address) {
    struct object object;
    return !region_holds(REGION_SPARSE, address) && heap_find(address, &object) && !object.freed &&
           object.address == address;
}

static void release(uintptr_t address, struct call call) {
    if (unlikely(is_live_outside(address))) {
        harden_mode.release(address, call);
        return;
    }
    stack_id stack = stack_of_call(call);
    runtime_lock();
    upkeep_if_due();
    struct cell *cell = cell_of(address);
    if (likely(cell && cell->state == CELL_LIVE)) {
        damage_check_canaries(cell, "free", call);
        damage_note_freed(cell);
        cell->freed = now(stack);
        cell->free_thread = short_thread_number();
        cell->state = CELL_FREED;
        reclaim_cells_count_freed(cell);
    } else {
        finding_absorb_bad_free(address, call);
    }
    runtime_unlock();
}

/* A freed object has a size too: the program may not know that it is freed. */
static size_t size_of(uintptr_t address) {
    const struct cell *cell = cell_of(address);
    return cell ? cell->size : mode_size_of(address);
}

static bool resize_in_place(struct cell *cell, size_t size, struct call call) {
    if (cell->state != CELL_LIVE)
        return false;
    damage_check_canaries(cell, "free", call);
    if (cell->kept || !place_stretch(cell, size))
        return false;
    memset((char *)cell_object(cell) + cell->size, 0, padded_size(cell->size) - cell->size);
    cell->size = size;
    damage_write_canaries(cell);
    return true;
}

/* What the program wrote past the end moves too, as far as there is room for it. */
static size_t size_in_use(const struct cell *cell) {
    return cell->size + (cell->overrun ? GAP_BYTES : 0);
}

/* A large object is zero already, and its pages that were never used should stay so. */
static void copy_contents(char *to, const char *from, size_t size) {
    size_t done = 0;
    for (; region_holds(REGION_SPARSE, (uintptr_t)to) && size - done > PAGE; done += PAGE)
        if (!page_is_blank(from + done))
            memcpy(to + done, from + done, PAGE);
    memcpy(to + done, from + done, size - done);
}

static void *resize(uintptr_t address, size_t size, struct call call) {
    runtime_lock();
    struct cell *cell = cell_of(address);
    bool stays = cell && resize_in_place(cell, size, call);
    size_t used = cell ? size_in_use(cell) : mode_size_of(address);
    runtime_unlock();
    if (stays)
        return (void *)address;
    void *fresh = allocate(size, GRANULE, call);
    if (likely(fresh)) {
        copy_contents(fresh, (const char *)address, lesser(size, used));
        release(address, call);
    }
    return fresh;
}

static void finish(void) {
    runtime_lock();
    upkeep_at_exit();
    runtime_unlock();
}

const struct mode survive_mode = {
    .start = start,
    .allocate = allocate,
    .release = release,
    .resize = resize,
    .size_of = size_of,
    .finish = finish,
};
