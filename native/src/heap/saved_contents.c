#include "heap/saved_contents.h"

#include "os/region.h"

#include <string.h>

#define RING_BYTES (16 * MIB)
/* Of a longer object only the start is kept. */
#define MAX_SAVED MIB

enum {
    /* By serial number, so that a short run touches little of it. */
    DIRECTORY_SLOTS = 1 << 18
};

struct saved {
    uint64_t serial, size;
    char bytes[];
};

struct contents {
    /* Each object's position, counted from the first byte ever saved. */
    uint64_t directory[DIRECTORY_SLOTS];
    /* What starts near the end runs on past it. */
    char ring[RING_BYTES + sizeof(struct saved) + MAX_SAVED];
};

static _Atomic uint64_t next_position;

static struct contents *contents(void) {
    return region_table(REGION_SAVED_CONTENTS);
}

static struct saved *saved_at(uint64_t position) {
    return (struct saved *)(contents()->ring + position % RING_BYTES);
}

bool contents_init(void) {
    return region_grow(REGION_SAVED_CONTENTS, sizeof(struct contents));
}

void contents_save(uint64_t serial, uintptr_t bytes, size_t size) {
    size = lesser(size, MAX_SAVED);
    uint64_t position = atomic_fetch_add(&next_position, sizeof(struct saved) + round_up(size, 8));
    struct saved *saved = saved_at(position);
    saved->serial = serial;
    saved->size = size;
    memcpy(saved->bytes, (const void *)bytes, size);
    contents()->directory[serial % DIRECTORY_SLOTS] = position;
}

char *contents_find(const struct object *object, size_t *size) {
    if (!object->record)
        return NULL;
    uint64_t position = contents()->directory[object->allocation.serial % DIRECTORY_SLOTS];
    struct saved *saved = saved_at(position);
    if (next_position - position > RING_BYTES - MAX_SAVED ||
        saved->serial != object->allocation.serial)
        return NULL;
    *size = lesser(saved->size, lesser(object->size, MAX_SAVED));
    return saved->bytes;
}

struct overlap {
    char *saved;
    size_t offset_in_page, size;
};

static struct overlap overlap_of(const struct object *object, uintptr_t page) {
    size_t size = 0;
    char *saved = contents_find(object, &size);
    uintptr_t start = greater(object->address, page);
    uintptr_t end = lesser(object->address + size, page + PAGE);
    if (!saved || start >= end)
        return (struct overlap){0};
    return (struct overlap){saved + (start - object->address), start - page, end - start};
}

void contents_load(const struct object *object, uintptr_t page, char *buffer) {
    struct overlap overlap = overlap_of(object, page);
    if (overlap.saved)
        memcpy(buffer + overlap.offset_in_page, overlap.saved, overlap.size);
}

void contents_store(const struct object *object, uintptr_t page, const char *buffer) {
    struct overlap overlap = overlap_of(object, page);
    if (overlap.saved)
        memcpy(overlap.saved, buffer + overlap.offset_in_page, overlap.size);
}
