#include "mode/survive/compact.h"

#include "heap/sparse/pages.h"
#include "heap/sparse/place.h"
#include "heap/sparse/store.h"
#include "mode/survive/damage.h"
#include "os/check.h"
#include "os/maps.h"
#include "os/memory.h"
#include "os/sys.h"
#include "run/journal.h"
#include "run/options.h"

#include <string.h>
#include <sys/resource.h>

enum {
    /* A survey visits every cell, so a big heap is allowed one hot page for so many of them. */
    CELLS_PER_HOT_PAGE = 64,
    CELLS_PER_HOT_PAGE_BY_COMPARING = 8,
};

struct hot_cell {
    uint32_t index : 31;
    /* No page between it and the one before is worth keeping, so one call can drop both. */
    uint32_t adjoins : 1;
};

static size_t hot_count;
/* Some hot cell is not in the list. */
static bool incomplete;
static size_t cells_per_hot_page = CELLS_PER_HOT_PAGE;
/* Each page that becomes hot is a fault, so counting faults gives a bound. */
static size_t faults_at_survey, hot_after_survey;

static struct hot_cell *hot_cells(void) {
    return region_table(REGION_SPARSE_WORK);
}

static size_t hot_limit(void) {
    return greater(options.hot_pages, place_small_count / cells_per_hot_page);
}

static size_t faults(void) {
    struct rusage usage = {0};
    sys(SYS_getrusage, RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

bool compact_is_due(void) {
    if (place_small_count <= options.hot_pages)
        return false;
    size_t now = faults();
    if (now < faults_at_survey) /* a forked child counts from 0 */
        faults_at_survey = 0;
    return hot_after_survey + now - faults_at_survey >= hot_limit();
}

void compact_put_off(void) {
    faults_at_survey = faults();
    hot_after_survey = 0;
}

static void list(const struct cell *cell, bool adjoins) {
    if (region_grow(REGION_SPARSE_WORK, (hot_count + 1) * sizeof(struct hot_cell)))
        hot_cells()[hot_count++] = (struct hot_cell){cell_index(cell), adjoins};
    else
        incomplete = true;
}

static void examine(struct cell *cell, const uint8_t kinds[CELL_PAGES], const char *noticed) {
    cell->hot = kinds[1] == PAGE_OWN;
    if (cell->hot && !cell->tampered && !sys_readable(cell_start(cell) + PAGE))
        cell->tampered = cell->kept = cell_tract(cell)->store->stuck = true;
    if (kinds[0] == PAGE_OWN || kinds[2] == PAGE_OWN || kinds[3] == PAGE_OWN ||
        (cell->hot && cell->state == CELL_VACANT))
        cell->kept = true;
    if (!cell->hot || cell->state < CELL_LIVE)
        return;
    damage_check_canaries(cell, noticed, (struct call){0});
    if (!cell->kept)
        damage_check_page(cell, noticed);
}

static void survey_tract(size_t tract, const char *noticed) {
    const uint8_t *kinds = pages_of_tract(tract);
    bool adjoins = false;
    for (size_t i = 0; i < TRACT_CELLS; i++, kinds += CELL_PAGES) {
        struct cell *cell = cell_get(tract * TRACT_CELLS + i);
        examine(cell, kinds, noticed);
        if (cell->hot && !cell->kept) {
            list(cell, adjoins);
            adjoins = true;
        } else if (cell->kept || (cell->state == CELL_LIVE && kinds[1] == PAGE_STORED)) {
            adjoins = false;
        }
    }
}

void compact_survey(const char *noticed) {
    hot_count = 0;
    incomplete = false;
    cells_per_hot_page = pages_open() ? CELLS_PER_HOT_PAGE : CELLS_PER_HOT_PAGE_BY_COMPARING;
    damage_check_freed(noticed);
    for (size_t tract = 0; tract < tract_count(); tract++)
        if (tract_get(tract)->store)
            survey_tract(tract, noticed);
    pages_close();
}

static void look_for_ring(const struct mapping *mapping, void *found) {
    if (strstr(mapping->name, "[io_uring]") || strstr(mapping->name, "[aio]"))
        *(bool *)found = true;
}

/* Stopping the threads does not stop such writes, and one could fall between copy and drop. */
static bool kernel_writes_by_itself(void) {
    bool found = false;
    maps_each(look_for_ring, &found);
    if (found)
        WARN_ONCE("--mode survive cannot compact objects while the program uses io_uring or "
                  "kernel AIO, so each takes a page of memory");
    return found;
}

static void save(struct cell *cell) {
    uintptr_t slot = cell_object(cell) - GRANULE;
    memcpy(store_place(slot), (const void *)slot, slot_size(cell->size));
    cell->hot = false;
    cell->stored_as_freed = cell->state == CELL_FREED;
}

static void compact_run(const struct hot_cell *first, const struct hot_cell *end) {
    for (const struct hot_cell *hot = first; hot < end; hot++)
        save(cell_get(hot->index));
    uintptr_t start = cell_start(cell_get(first->index)) + PAGE;
    uintptr_t stop = cell_start(cell_get(end[-1].index)) + 2 * PAGE;
    /* The program has locked some of them. */
    if (!memory_discard(start, stop - start))
        for (const struct hot_cell *hot = first; hot < end; hot++)
            cell_get(hot->index)->kept = cell_tract(cell_get(hot->index))->store->stuck = true;
}

/* A store is written for all its hot cells or for none, since they are compared with it. */
static void compact_listed(void) {
    const struct hot_cell *last = hot_cells() + hot_count;
    stores_notice_forks();
    pages_open();
    for (const struct hot_cell *hot = hot_cells(); hot < last; hot++)
        store_own(cell_tract(cell_get(hot->index))->store);
    pages_close();
    for (const struct hot_cell *first = hot_cells(), *end; first < last; first = end) {
        for (end = first + 1; end < last && end->adjoins;)
            end++;
        if (!cell_tract(cell_get(first->index))->store->inherited)
            compact_run(first, end);
    }
}

void compact_hot_cells(void) {
    ASSERT_WORLD_STOPPED();
    bool worthwhile = hot_count > hot_limit() / 2;
    if (worthwhile && !incomplete && !kernel_writes_by_itself())
        compact_listed();
    compact_put_off();
    hot_after_survey = worthwhile ? 0 : hot_count;
}
