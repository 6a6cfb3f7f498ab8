/* For a process whose allocator we cannot replace: every call goes to the next library. */
#include "mode/mode.h"
#include "os/symbols.h"

#include <malloc.h>

static void *allocate(size_t size, size_t alignment, struct call call) {
    if (call.entry == ENTRY_CALLOC)
        return NEXT(calloc)(1, size);
    return alignment > GRANULE ? NEXT(memalign)(alignment, size) : NEXT(malloc)(size);
}

static void release(uintptr_t address, struct call call) {
    (void)call;
    NEXT(free)((void *)address);
}

static void *resize(uintptr_t address, size_t size, struct call call) {
    (void)call;
    return NEXT(realloc)((void *)address, size);
}

static size_t size_of(uintptr_t address) {
    return NEXT(malloc_usable_size)((void *)address);
}

const struct mode foreign_mode = {
    .allocate = allocate,
    .release = release,
    .resize = resize,
    .size_of = size_of,
};
