#include "mode/survive/damage.h"

#include "finding/finding.h"
#include "heap/canary.h"
#include "heap/sparse/sparse_heap.h"
#include "heap/sparse/store.h"

#include <string.h>

/* Copies of freed objects take no more than this, and each no more than that. */
#define COPIES_BYTES (4 * MIB)
#define MAX_COPY (16 * KIB)

struct copy {
    uint32_t cell, size;
    char bytes[];
};

static size_t copied_bytes;

static void report_write(enum finding_kind kind, const struct cell *cell, uintptr_t address,
                         const char *noticed, struct call call) {
    finding_report(&(struct finding){
        .kind = kind,
        .access = ACCESS_WRITE,
        .address = address,
        .object = cell_describe(cell),
        .moment = call.frame ? finding_moment(stack_of_call(call)) : (struct moment){0},
        .call_frame = call.frame,
        .noticed = noticed,
        .absorbed = true,
    });
}

/* The offset of the first byte that differs, or `size`. */
static size_t difference(uintptr_t address, const char *expected, size_t size) {
    const char *bytes = (const char *)address;
    size_t offset = likely(memcmp(bytes, expected, size) == 0) ? size : 0;
    while (offset < size && bytes[offset] == expected[offset])
        offset++;
    return offset;
}

/* Before a page-aligned object there is an empty page, which stays untouched. */
void damage_write_canaries(const struct cell *cell) {
    uintptr_t object = cell_object(cell);
    if (object % PAGE)
        canary_write(object - GRANULE, 0);
    canary_repair(object, cell->size);
    if (padded_size(cell->size) - cell->size > GRANULE)
        canary_write(object, cell->size + GRANULE);
}

static unsigned damage_before(uintptr_t object) {
    static const char empty[GRANULE];
    if (object % PAGE)
        return canary_damage(object - GRANULE, 0);
    return difference(object - GRANULE, empty, GRANULE) < GRANULE;
}

static unsigned damage_after(uintptr_t object, size_t size) {
    unsigned damage = canary_damage(object, size);
    size_t first_bytes = GRANULE - size % GRANULE;
    if (first_bytes < MIN_CANARY)
        damage |= canary_damage(object, size + first_bytes) << first_bytes;
    return damage;
}

void damage_check_canaries(struct cell *cell, const char *noticed, struct call call) {
    if (cell->overrun || cell->tampered)
        return;
    uintptr_t object = cell_object(cell);
    unsigned before = damage_before(object), after = damage_after(object, cell->size);
    if (likely(!before && !after))
        return;
    cell->overrun = cell->kept = true;
    /* What comes from further below may be another object's overrun. */
    if (before & 1)
        return;
    uintptr_t address = after ? object + cell->size + __builtin_ctz(after)
                              : object - GRANULE + __builtin_ctz(before);
    report_write(FINDING_HEAP_OVERFLOW, cell, address, noticed, call);
}

static bool check_contents(const struct cell *cell, const char *expected, size_t size,
                           const char *noticed) {
    size_t offset = difference(cell_object(cell), expected, size);
    if (offset < size)
        report_write(FINDING_USE_AFTER_FREE, cell, cell_object(cell) + offset, noticed,
                     (struct call){0});
    return offset == size;
}

void damage_check_page(struct cell *cell, const char *noticed) {
    uintptr_t object = cell_object(cell), page = round_down(object, PAGE);
    uintptr_t end = object + padded_size(cell->size);
    size_t below = object - GRANULE - page, above = page + PAGE - end;
    if (difference(page, store_place(page), below) < below) {
        cell->kept = true;
        return;
    }
    size_t offset = difference(end, store_place(page) + (end - page), above);
    if (offset < above) {
        cell->kept = true;
        report_write(FINDING_HEAP_OVERFLOW, cell, end + offset, noticed, (struct call){0});
    } else if (cell->stored_as_freed) {
        cell->stored_as_freed = check_contents(cell, store_place(object), cell->size, noticed);
    }
}

static struct copy *copy_at(size_t position) {
    return (struct copy *)((char *)region_table(REGION_SPARSE_COPIES) + position);
}

static size_t room_for(size_t size) {
    return sizeof(struct copy) + round_up(size, sizeof(struct copy));
}

void damage_note_freed(struct cell *cell) {
    uintptr_t object = cell_object(cell);
    size_t size = lesser(cell->size, MAX_COPY), end = copied_bytes + room_for(size);
    if (cell->tampered)
        return;
    cell->stored_as_freed = cell_tract(cell)->store && !cell->kept && !cell->hot &&
                            difference(object, store_place(object), size) == size;
    if (cell->stored_as_freed || end > COPIES_BYTES || !region_grow(REGION_SPARSE_COPIES, end))
        return;
    struct copy *copy = copy_at(copied_bytes);
    copy->cell = cell_index(cell);
    copy->size = size;
    memcpy(copy->bytes, (const void *)object, size);
    copied_bytes = end;
}

void damage_check_freed(const char *noticed) {
    for (size_t at = 0; at < copied_bytes; at += room_for(copy_at(at)->size)) {
        const struct cell *cell = cell_get(copy_at(at)->cell);
        if (!cell->tampered)
            check_contents(cell, copy_at(at)->bytes, copy_at(at)->size, noticed);
    }
    copied_bytes = 0;
}
