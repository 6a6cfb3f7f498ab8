#include "heap/sparse/place.h"

#include "heap/sparse/store.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/sys.h"
#include "run/budget.h"
#include "run/journal.h"

#include <string.h>

/* This heap lies in the plain heap's range, of which this mode needs little. */
#define SPARSE_OFFSET (HEAP_LIMIT / 8)
#define SPARSE_LIMIT (HEAP_LIMIT / 4 * 3)
#define MAX_ALIGNMENT GIB
/* Compacting a longer slot would save little. */
#define MAX_SMALL_SLOT KIB

enum {
    PAGE_GRANULES = PAGE / GRANULE,
    /* Vacant cells go into one of these lists at random, and come out of one at random. */
    LISTS = 32,
    /* New cells are drawn from at least this many. */
    MIN_UNUSED = 2 * TRACT_CELLS,
    /* A store is full when so many of its pages in a row have no room. */
    MAX_MISSES = 8,
};

/* The vacant cells of one size. Links are indexes plus 1. */
struct vacancies {
    uint32_t count, lists[LISTS];
};

size_t place_small_count;

static struct vacancies small_vacancies[MAX_SMALL_SLOT / GRANULE + 1];
static struct vacancies run_vacancies[32];
static uint64_t random_state;
/* Address space that is mapped for objects which have less than a tract. */
static size_t carved_bytes;

/* The store that is being filled: its cells that have had no object, and for each of its pages the
 * granules that are taken, which grow both ways from a random start. */
static struct {
    struct store *store;
    uint32_t unused[MIN_UNUSED + TRACT_CELLS], unused_count;
    struct taken {
        uint16_t low, high;
    } pages[STORE_BYTES / PAGE];
} filling;

static uint32_t random_below(uint32_t bound) {
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return (random_state >> 32) * bound >> 32;
}

void place_init(void) {
    random_state = sys_random();
    regions[REGION_SPARSE].base = regions[REGION_PLAIN].base + SPARSE_OFFSET +
                                  random_below(SPARSE_OFFSET / TRACT_BYTES) * TRACT_BYTES;
}

static void push(struct vacancies *vacancies, struct cell *cell) {
    uint32_t *list = &vacancies->lists[random_below(LISTS)];
    cell->next_vacant = *list;
    *list = cell_index(cell) + 1;
    vacancies->count++;
}

static struct cell *pop(struct vacancies *vacancies) {
    size_t list = random_below(LISTS);
    while (!vacancies->lists[list])
        list = (list + 1) % LISTS;
    struct cell *cell = cell_get(vacancies->lists[list] - 1);
    vacancies->lists[list] = cell->next_vacant;
    vacancies->count--;
    return cell;
}

static bool make_room(size_t tracts) {
    size_t total = tract_count() + tracts;
    return total * TRACT_BYTES <= SPARSE_LIMIT &&
           region_grow(REGION_SPARSE_TRACTS, total * sizeof(struct tract)) &&
           region_grow(REGION_SPARSE_CELLS, total * TRACT_CELLS * sizeof(struct cell));
}

static struct cell *publish(size_t tracts, struct tract tract) {
    tract.first = tract_count();
    for (size_t i = 0; i < tracts; i++)
        *tract_get(tract.first + i) = tract;
    regions[REGION_SPARSE].used += tracts * TRACT_BYTES;
    return cell_get((size_t)tract.first * TRACT_CELLS);
}

/* Returns the first cell of a new tract. */
static struct cell *add_tract(struct store *store, size_t run_cells) {
    uintptr_t address = tract_address(tract_count());
    if (!budget_allow_growth() || !budget_allow_views(carved_bytes + TRACT_BYTES) ||
        !make_room(1) ||
        region_map(address, TRACT_BYTES, PROT_READ_WRITE, MAP_PRIVATE | MAP_NORESERVE) < 0)
        return NULL;
    if (store && !store_map(store, tract_count())) {
        memory_unmap(address, TRACT_BYTES);
        return NULL;
    }
    if (!store)
        sys(SYS_madvise, address, TRACT_BYTES, MADV_NOHUGEPAGE);
    carved_bytes += TRACT_BYTES;
    budget_add_mappings(1);
    return publish(1, (struct tract){.store = store, .run_cells = run_cells});
}

static bool start_store(void) {
    struct store *store =
        budget_allow_growth() && budget_allow_views(carved_bytes + 4 * STORE_BYTES) ? store_create()
                                                                                    : NULL;
    if (!store)
        return false;
    carved_bytes += 2 * STORE_BYTES;
    filling.store = store;
    filling.unused_count = 0;
    for (size_t page = 0; page < COUNT_OF(filling.pages); page++)
        filling.pages[page].low = filling.pages[page].high = random_below(PAGE_GRANULES);
    return true;
}

static bool has_unused(void) {
    struct cell *first;
    while (filling.unused_count <= MIN_UNUSED && (first = add_tract(filling.store, 1)))
        for (size_t i = 0; i < TRACT_CELLS; i++)
            filling.unused[filling.unused_count++] = cell_index(first) + i;
    return filling.unused_count != 0;
}

/* Finds the cell a slot in its page of the store. */
static bool fit(struct cell *cell, size_t granules) {
    uintptr_t page = (uintptr_t)store_place(cell_start(cell) + PAGE);
    struct taken *taken = &filling.pages[(page - filling.store->bytes) / PAGE];
    bool below = taken->low >= granules, above = taken->high + granules <= PAGE_GRANULES;
    if (!below && !above)
        return false;
    size_t slot = taken->high;
    if (below && (!above || random_below(2)))
        slot = taken->low -= granules;
    else
        taken->high += granules;
    cell->granules = PAGE_GRANULES + slot + 1;
    return true;
}

static struct cell *take_unused(size_t granules) {
    for (int misses = 0; misses < MAX_MISSES && filling.store && has_unused(); misses++) {
        uint32_t *drawn = &filling.unused[random_below(filling.unused_count)];
        struct cell *cell = cell_get(*drawn);
        if (fit(cell, granules)) {
            *drawn = filling.unused[--filling.unused_count];
            return cell;
        }
    }
    return NULL;
}

static struct cell *take_small(size_t size) {
    size_t granules = slot_size(size) / GRANULE;
    struct vacancies *vacancies = &small_vacancies[granules];
    struct cell *cell = vacancies->count ? pop(vacancies) : take_unused(granules);
    /* If tracts of the last store could not be mapped, another store will not help. */
    if (!cell && (!filling.store || filling.unused_count) && start_store())
        cell = take_unused(granules);
    place_small_count += cell != NULL;
    return cell;
}

static struct vacancies *vacancies_of_runs(size_t run_cells) {
    return &run_vacancies[__builtin_ctzll(run_cells)];
}

static void add_runs(size_t run_cells) {
    size_t tracts = run_cells / TRACT_CELLS;
    struct cell *first = NULL;
    if (tracts <= 1)
        first = add_tract(NULL, run_cells);
    else if (make_room(tracts))
        first = publish(tracts, (struct tract){.run_cells = run_cells});
    for (size_t i = 0; first && i < TRACT_CELLS; i += run_cells)
        push(vacancies_of_runs(run_cells), first + i);
}

/* A run of several tracts is mapped only as far as its object needs, and charged as glibc's is. */
static bool map_run(struct cell *cell, size_t size) {
    struct tract *tract = cell_tract(cell);
    size_t needed = round_up(cell->granules * GRANULE + padded_size(size), PAGE) + GAP_BYTES;
    if (needed > tract->run_cells * CELL_BYTES)
        return false;
    if (tract->run_cells <= TRACT_CELLS || needed <= tract->mapped)
        return true;
    if (region_map(cell_start(cell) + tract->mapped, needed - tract->mapped, PROT_READ_WRITE,
                   MAP_PRIVATE) < 0)
        return false;
    tract->mapped = needed;
    return true;
}

/* The random offset costs no page more. */
static size_t random_offset(size_t size, size_t alignment) {
    size_t least = alignment + padded_size(size);
    return alignment * (1 + random_below((round_up(least, PAGE) - least) / alignment + 1));
}

static struct cell *take_run(size_t size, size_t alignment) {
    size_t offset = alignment < PAGE ? random_offset(size, alignment) : 0;
    size_t lead = greater(alignment, PAGE);
    size_t bytes = lead + round_up(offset + padded_size(size), PAGE) + GAP_BYTES, run_cells = 1;
    while (run_cells * CELL_BYTES < bytes)
        run_cells *= 2;
    struct vacancies *vacancies = vacancies_of_runs(run_cells);
    if (!vacancies->count)
        add_runs(run_cells);
    if (!vacancies->count)
        return NULL;
    struct cell *cell = pop(vacancies);
    uintptr_t start = cell_start(cell);
    cell->granules = (round_up(start + PAGE, lead) + offset - start) / GRANULE;
    if (map_run(cell, size))
        return cell;
    push(vacancies, cell);
    return NULL;
}

struct cell *place_take(size_t size, size_t alignment) {
    ASSERT_LOCKED();
    if (size > SPARSE_LIMIT || alignment > MAX_ALIGNMENT)
        return NULL;
    bool is_small = slot_size(size) <= MAX_SMALL_SLOT && alignment == GRANULE;
    struct cell *cell = is_small ? take_small(size) : NULL;
    if (!cell && (cell = take_run(size, alignment)) && is_small)
        WARN_ONCE("--mode survive cannot compact some small objects, so each takes a page of "
                  "memory: that needs Linux 5.13, a free descriptor, and room under `ulimit -v` "
                  "and `ulimit -f`");
    if (cell)
        cell->size = size;
    return cell;
}

bool place_stretch(struct cell *cell, size_t size) {
    ASSERT_LOCKED();
    if (cell_tract(cell)->store)
        return slot_size(size) == slot_size(cell->size);
    return size >= cell->size && map_run(cell, size);
}

static bool drop_pages(const struct cell *cell) {
    size_t bytes = cell_tract(cell)->run_cells * CELL_BYTES;
    return !cell->tampered && memory_discard(cell_start(cell), bytes);
}

/* False if it cannot be made as good as new. */
static bool clear_run(const struct cell *cell) {
    struct tract *tract = cell_tract(cell);
    size_t bytes = tract->run_cells * CELL_BYTES;
    if (tract->run_cells > TRACT_CELLS) {
        bytes = tract->mapped;
        tract->mapped = 0;
        return memory_unmap(cell_start(cell), bytes);
    }
    return drop_pages(cell) ||
           (memory_unmap(cell_start(cell), bytes) &&
            region_map(cell_start(cell), bytes, PROT_READ_WRITE, MAP_PRIVATE | MAP_NORESERVE) == 0);
}

void place_give_back(struct cell *cell) {
    ASSERT_LOCKED();
    const struct tract *tract = cell_tract(cell);
    struct vacancies *vacancies = tract->store ? &small_vacancies[slot_size(cell->size) / GRANULE]
                                               : vacancies_of_runs(tract->run_cells);
    bool reusable = tract->store ? !(cell->hot || cell->kept) || drop_pages(cell) : clear_run(cell);
    place_small_count -= tract->store != NULL;
    *cell = (struct cell){.granules = cell->granules, .kept = !reusable, .tampered = !reusable};
    if (reusable)
        push(vacancies, cell);
}

void place_note_tampering(uintptr_t start, size_t size) {
    runtime_lock();
    struct cell *cell = cell_at(start);
    for (; cell && cell_start(cell) < start + size; cell = cell_next(cell)) {
        cell->tampered = cell->kept = true;
        /* Renewing it would undo the change. */
        if (cell_tract(cell)->store)
            cell_tract(cell)->store->stuck = true;
    }
    runtime_unlock();
}
