#include "heap/aliased/own_storage.h"

#include "heap/aliased/view.h"
#include "heap/heap.h"
#include "os/memory.h"
#include "os/thread.h"

#include <string.h>

static struct object stack;
static bool detached;

static uintptr_t first_page(void) {
    return round_down(stack.address, PAGE);
}

static size_t extent(void) {
    return round_up(stack.address + stack.size, PAGE) - first_page();
}

void own_storage_detach(void) {
    if (!region_holds(REGION_ALIASES, (uintptr_t)&self) || !heap_find((uintptr_t)&self, &stack))
        return;
    uintptr_t copy = (uintptr_t)memory_map(extent());
    if (!copy)
        return;
    memcpy((void *)copy, (const void *)round_down(stack.bytes, PAGE), extent());
    detached = region_move(copy, extent(), first_page(), extent());
    if (!detached)
        memory_unmap(copy, extent());
}

void own_storage_attach(void) {
    if (!detached)
        return;
    detached = false;
    memcpy((void *)stack.bytes, (const void *)stack.address, stack.size);
    host_mirror(round_down(stack.bytes, PAGE), first_page(), extent());
    view_restore_protections(view_at(stack.address));
}
