#include "mode/mode.h"

#include "finding/finding.h"
#include "heap/plain/plain.h"
#include "heap/saved_contents.h"
#include "run/options.h"

#include <string.h>

struct mode mode;

/* Fills in `size` and `bytes`, at least. */
INLINE bool find_live(uintptr_t address, struct object *object) {
    if (!region_holds(REGION_PLAIN, address))
        return heap_find(address, object) && !object->freed && object->address == address;
    struct slot slot = plain_slot_at(address);
    uint16_t slack = atomic_load_explicit(slot.state, memory_order_relaxed);
    object->size = slot.span->slot_size - slack;
    object->bytes = address;
    return slot.address == address && slot_is_live(slack);
}

size_t mode_size_of(uintptr_t address) {
    struct object object;
    return find_live(address, &object) ? object.size : 0;
}

/* With --keep-going, a realloc of a freed object gets what is left of its contents. */
static SLOW_PATH void *resize_invalid(uintptr_t address, size_t size, struct call call) {
    finding_bad_free(address, call);
    struct object object;
    size_t saved_size = 0;
    const char *saved = options.keep_going && heap_find(address, &object) && object.freed
                            ? contents_find(&object, &saved_size)
                            : NULL;
    void *fresh = mode.allocate(size, GRANULE, call);
    return fresh && saved ? memcpy(fresh, saved, lesser(size, saved_size)) : fresh;
}

void *mode_resize_by_copy(uintptr_t address, size_t size, struct call call) {
    struct object old;
    if (unlikely(!find_live(address, &old)))
        return resize_invalid(address, size, call);
    void *fresh = mode.allocate(size, GRANULE, call);
    if (likely(fresh)) {
        memcpy(fresh, (const void *)old.bytes, lesser(size, old.size));
        mode.release(address, call);
    }
    return fresh;
}
