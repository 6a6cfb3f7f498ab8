#include "heap/large/large.h"

#include "heap/canary.h"
#include "heap/heap.h"
#include "heap/large/large_cache.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/sys.h"
#include "run/budget.h"

#include <string.h>

#define MAX_UNITS (HEAP_LIMIT / 4 * 3 / LARGE_UNIT)

enum {
    /* Mappings of the program's that lie in our way. */
    MAX_COLLISIONS = 64
};

size_t large_count = 1;
size_t large_dead_bytes;

static uint32_t first_unused;
/* The search for free units goes on from here, and starts again after each sweep. */
static size_t cursor;

static uint32_t *units(void) {
    return region_table(REGION_LARGE_UNITS);
}

static uintptr_t unit_address(size_t unit) {
    return regions[REGION_LARGE].base + unit * LARGE_UNIT;
}

static size_t pages_of(size_t size) {
    return round_up(greater(size, 1), PAGE);
}

struct extent {
    uintptr_t start;
    size_t size;
};

static struct extent extent_of(const struct large *large) {
    if (large->padded)
        return (struct extent){unit_address(large->first_unit), large->unit_count * LARGE_UNIT};
    return (struct extent){round_down(large->address, PAGE), pages_of(large->size)};
}

static bool find_units(struct large *large) {
    size_t known = regions[REGION_LARGE].used / LARGE_UNIT, first = cursor;
    for (size_t unit = cursor; unit < known && unit - first < large->unit_count; unit++)
        if (units()[unit])
            first = unit + 1;
    size_t end = first + large->unit_count;
    if (end > MAX_UNITS || !region_grow(REGION_LARGE_UNITS, end * sizeof(uint32_t)))
        return false;
    large->first_unit = first;
    return true;
}

static bool place(struct large *large, size_t alignment) {
    long result = -EEXIST;
    for (int tries = 0; result == -EEXIST && tries < MAX_COLLISIONS; tries++) {
        if (!find_units(large))
            return false;
        large->address = round_up(unit_address(large->first_unit) + PAGE, alignment);
        struct extent extent = extent_of(large);
        result = region_map(extent.start, extent.size, PROT_READ_WRITE, MAP_PRIVATE);
        if (result == 0 || result == -EEXIST)
            cursor = large->first_unit + large->unit_count;
    }
    return result == 0;
}

static void assign_units(const struct large *large, uint32_t index) {
    for (size_t i = 0; i < large->unit_count; i++)
        units()[large->first_unit + i] = index;
}

static struct large *create(size_t size, size_t alignment) {
    struct large large = {.size = size, .padded = !budget_allow_growth()};
    /* A guard page on each side. */
    large.unit_count = round_up(alignment + pages_of(size) + PAGE, LARGE_UNIT) / LARGE_UNIT;
    if (!region_grow(REGION_LARGE_OBJECTS, (large_count + 1) * sizeof large) ||
        !place(&large, alignment))
        return NULL;

    uint32_t index = first_unused ? first_unused : large_count++;
    first_unused = large_get(index)->next_unused;
    memcpy(large_get(index), &large, sizeof large);
    assign_units(&large, index);
    regions[REGION_LARGE].used = greater(regions[REGION_LARGE].used, cursor * LARGE_UNIT);
    budget_add_mappings(!large.padded);
    return large_get(index);
}

struct large *large_create(size_t size, size_t alignment) {
    if (size > HEAP_LIMIT / 2 || alignment > HEAP_LIMIT / 4)
        return NULL;
    runtime_lock();
    struct large *large = create(size, greater(alignment, PAGE));
    if (large && heap_guard_side == GUARD_AFTER && alignment < PAGE)
        large->address += pages_of(size) - round_up(size, alignment);
    runtime_unlock();
    return large;
}

void large_furnish(struct large *large) {
    struct extent extent = extent_of(large);
    large->moved = !large->padded && large_cache_take(extent.start, extent.size);
}

bool large_move(struct large *from, struct large *to) {
    ASSERT(from->address % PAGE == 0 && to->address % PAGE == 0);
    if (from->tampered || from->padded || to->padded ||
        !region_refill(from->address, pages_of(from->size), to->address, pages_of(to->size)))
        return false;
    from->tampered = true; /* nothing is left to read */
    to->moved = true;
    return true;
}

bool large_stretch(struct large *large, size_t size) {
    if (pages_of(size) != pages_of(large->size) || large->tampered ||
        (large_has_canary(large) && canary_damage(large->address, large->size)))
        return false;
    runtime_lock();
    large->size = size;
    if (large_has_canary(large))
        canary_repair(large->address, size);
    runtime_unlock();
    return true;
}

static bool unmap(const struct large *large, struct extent extent) {
    if (large->padded && !budget_allow_split())
        return false;
    return (!large->padded && !large->tampered && large_cache_put(extent.start, extent.size)) ||
           memory_unmap(extent.start, extent.size);
}

bool large_revoke(struct large *large) {
    struct extent extent = extent_of(large);
    if (!unmap(large, extent)) {
        memory_discard(extent.start, extent.size);
        budget_warn(LIMIT_MAPPINGS);
        return false;
    }
    runtime_lock();
    /* A hole in a merged mapping splits it, and one beside another hole does not. */
    budget_add_mappings(large->padded ? sys_readable(extent.start - 1) +
                                            sys_readable(extent.start + extent.size) - 1
                                      : -1);
    large_dead_bytes += sizeof *large + large->unit_count * sizeof *units();
    large->unmapped = true;
    runtime_unlock();
    return true;
}

void large_sweep(const uint8_t *marks) {
    ASSERT_LOCKED();
    for (uint32_t index = 1; index < large_count; index++) {
        struct large *large = large_get(index);
        if (large->unmapped && !memchr(marks + large->first_unit, 1, large->unit_count)) {
            assign_units(large, 0);
            memset(large, 0, sizeof *large);
            large->next_unused = first_unused;
            first_unused = index;
        }
        large->moved = false;
    }
    cursor = large_dead_bytes = 0;
}
