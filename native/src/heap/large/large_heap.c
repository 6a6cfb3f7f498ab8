/* heap.h's questions, for large objects. */
#include "heap/large/large.h"
#include "heap/reading.h"
#include "os/maps.h"

/* Set once the program has used mprotect or madvise on any of them. */
static bool is_tampered;

static bool read_large(struct large *large, struct object *object) {
    object->address = object->bytes = large->address;
    object->size = large->size;
    object->has_canary = large_has_canary(large);
    object->has_front_canary = large_has_front_canary(large);
    return heap_read_record(&large->record, record_shape(&large->record), object);
}

static bool find(uintptr_t address, struct object *object) {
    struct large *large = large_at(address);
    return large && read_large(large, object);
}

static void each_live(object_visitor *visit, void *context) {
    struct object object;
    for (size_t index = 1; index < large_count; index++)
        if (read_large(large_get(index), &object) && !object.freed)
            visit(&object, context);
}

static void read_object(const struct object *object, words_visitor *visit, void *context) {
    bool skip_unwritten = maps_skip_unwritten;
    maps_skip_unwritten &= !large_at(object->address)->moved;
    read_touched_words(object->bytes, object->bytes + object->size,
                       (struct reading){visit, context, is_tampered});
    maps_skip_unwritten = skip_unwritten;
}

static void note_tampering(uintptr_t start, size_t size) {
    (void)size;
    struct large *large = large_at(start);
    if (large)
        large->tampered = is_tampered = true;
}

const struct heap large_heap = {
    .find = find,
    .each_live = each_live,
    .read = read_object,
    .sweep = large_sweep,
    .region = REGION_LARGE,
    .mark_shift = __builtin_ctzll(LARGE_UNIT),
    .note_tampering = note_tampering,
    .is_watchable = true,
    .is_lockable = true,
};
