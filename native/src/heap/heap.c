#include "heap/heap.h"

#include "heap/plain/plain.h"
#include "heap/reading.h"
#include "os/check.h"

static const struct heap *const HEAPS[] = {&aliased_heap, &large_heap, &plain_heap, &sparse_heap,
                                           &spare_heap};

enum guard_side heap_guard_side;

const struct heap *heap_of(uintptr_t address) {
    /* A scan asks this of every word. */
    if (address - ALIASES_BASE >= TABLES_BASE - ALIASES_BASE)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(HEAPS); i++)
        if (region_holds(HEAPS[i]->region, address))
            return HEAPS[i];
    return NULL;
}

bool heap_holds(uintptr_t address) {
    return heap_of(address) || region_holds(REGION_SPANS, address);
}

bool heap_find(uintptr_t address, struct object *object) {
    const struct heap *heap = heap_of(address);
    return heap && heap->find(address, object);
}

void heap_each_live(object_visitor *visit, void *context) {
    for (size_t i = 0; i < COUNT_OF(HEAPS); i++)
        HEAPS[i]->each_live(visit, context);
}

void heap_each_touched(uintptr_t address, size_t size, object_visitor *visit, void *context) {
    const struct heap *heap = heap_of(address);
    struct object object;
    if (heap && heap->each_touched)
        heap->each_touched(address, size, visit, context);
    else if (heap_find(address, &object) && !object.freed)
        visit(&object, context);
}

void heap_read(const struct object *object, words_visitor *visit, void *context) {
    ASSERT_LOCKED();
    heap_of(object->address)->read(object, visit, context);
}

static void read_one(const struct object *object, void *context) {
    const struct reading *reading = context;
    heap_read(object, reading->visit, reading->context);
}

void heap_read_all(words_visitor *visit, void *context) {
    ASSERT_WORLD_STOPPED();
    for (size_t i = 0; i < COUNT_OF(HEAPS); i++) {
        if (HEAPS[i]->read_all)
            HEAPS[i]->read_all(visit, context);
        else
            HEAPS[i]->each_live(read_one, &(struct reading){visit, context, false});
    }
}

bool heap_could_be_stale_write(uintptr_t written, struct object *stale) {
    const struct heap *heap = heap_of(written);
    return heap && heap->could_be_stale_write && heap->could_be_stale_write(written, stale);
}

void heap_note_tampering(uintptr_t start, size_t size) {
    const struct heap *heap = heap_of(start);
    if (heap && heap->note_tampering)
        heap->note_tampering(start, size);
}

/* The page after a heap's last is unmapped too. */
bool heap_may_have_closed(uintptr_t address) {
    if (region_holds(REGION_PLAIN, address))
        return *plain_slot_at(address).state == SLOT_GUARD;
    return region_of(address) <= REGION_LARGE || region_of(address - PAGE) <= REGION_LARGE;
}

size_t heap_spacing(uintptr_t address) {
    return region_holds(REGION_PLAIN, address) ? GRANULE : PAGE;
}
