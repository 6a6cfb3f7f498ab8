#include "heap/saved_contents.h"

#include "os/lock.h"
#include "os/region.h"

#include <string.h>

bool contents_are_wanted;
_Atomic uint64_t contents_next_position;

static struct contents *contents(void) {
    return region_table(REGION_SAVED_CONTENTS);
}

static struct saved *saved_at(uint64_t position) {
    return (struct saved *)(contents()->ring + position % CONTENTS_RING_BYTES);
}

bool contents_init(void) {
    return region_grow(REGION_SAVED_CONTENTS, sizeof(struct contents));
}

static SLOW_PATH bool init_late(void) {
    runtime_lock();
    bool has_room = contents_are_wanted = contents_init();
    runtime_unlock();
    return has_room;
}

void contents_save(uint64_t serial, uintptr_t bytes, size_t size) {
    if (unlikely(!regions[REGION_SAVED_CONTENTS].used) && !init_late())
        return;
    size = lesser(size, CONTENTS_MAX_SAVED);
    uint64_t position =
        atomic_fetch_add(&contents_next_position, sizeof(struct saved) + round_up(size, 8));
    struct saved *saved = saved_at(position);
    saved->serial = serial;
    saved->size = size;
    memcpy(saved->bytes, (const void *)bytes, size);
    contents()->directory[serial % CONTENTS_DIRECTORY_SLOTS] = position;
}

char *contents_find(const struct object *object, size_t *size) {
    if (!object->record || !regions[REGION_SAVED_CONTENTS].used)
        return NULL;
    uint64_t position = contents()->directory[object->allocation.serial % CONTENTS_DIRECTORY_SLOTS];
    struct saved *saved = saved_at(position);
    if (contents_next_position - position > CONTENTS_RING_BYTES - CONTENTS_MAX_SAVED ||
        saved->serial != object->allocation.serial)
        return NULL;
    *size = lesser(saved->size, lesser(object->size, CONTENTS_MAX_SAVED));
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
