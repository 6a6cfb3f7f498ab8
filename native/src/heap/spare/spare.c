#include "heap/spare/spare.h"

#include "heap/reading.h"
#include "os/memory.h"
#include "os/region.h"
#include "os/sys.h"

/* The page before an object starts with this. */
struct header {
    uintptr_t object;
    size_t size;
};

static _Atomic size_t live_count;

static const struct header *header_of(uintptr_t address) {
    return (const struct header *)(address - PAGE);
}

void *spare_allocate(size_t size, size_t alignment) {
    struct region *region = &regions[REGION_SPARE];
    if (size > GIB || alignment > GIB || region->used > HEAP_LIMIT / 2)
        return NULL;
    alignment = greater(alignment, PAGE);
    size_t mapped = PAGE + round_up(size + 1, PAGE);
    size_t offset = __atomic_fetch_add(&region->used, mapped + alignment, __ATOMIC_RELAXED);
    uintptr_t object = round_up(region->base + offset + PAGE, alignment);
    if (region_map(object - PAGE, mapped, PROT_READ_WRITE, MAP_PRIVATE) < 0)
        return NULL;
    *(struct header *)header_of(object) = (struct header){~object, size};
    live_count++;
    return (void *)object;
}

/* The address is stored inverted, so that the header is no pointer to the object. */
bool spare_owns(uintptr_t address) {
    return spare_may_own(address) && address % PAGE == 0 && sys_readable(address - PAGE) &&
           header_of(address)->object == ~address;
}

size_t spare_size(uintptr_t address) {
    return header_of(address)->size;
}

void spare_release(uintptr_t address) {
    live_count--;
    memory_unmap(address - PAGE, PAGE + round_up(spare_size(address) + 1, PAGE));
}

/* Only a pointer into an object's first page finds it. */
static bool find(uintptr_t address, struct object *object) {
    uintptr_t start = round_down(address, PAGE);
    if (!spare_owns(start))
        return false;
    *object = (struct object){.address = start, .bytes = start, .size = spare_size(start)};
    return true;
}

/* From the newest, as the oldest have usually been freed. */
static void each_live(object_visitor *visit, void *context) {
    const struct region *region = &regions[REGION_SPARE];
    struct object object;
    size_t left = live_count;
    for (size_t offset = region->used; left && offset; offset -= PAGE) {
        if (find(region->base + offset - PAGE, &object)) {
            visit(&object, context);
            left--;
        }
    }
}

static void read_object(const struct object *object, words_visitor *visit, void *context) {
    read_touched_words(object->bytes, object->bytes + object->size,
                       (struct reading){visit, context, true});
}

const struct heap spare_heap = {
    .find = find,
    .each_live = each_live,
    .read = read_object,
    .region = REGION_SPARE,
};
