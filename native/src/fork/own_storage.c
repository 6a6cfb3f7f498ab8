#include "fork/own_storage.h"

#include "alias/view.h"
#include "os/sys.h"
#include "os/thread.h"
#include "scan/census.h"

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
    if (!region_holds(REGION_ALIASES, (uintptr_t)&self) || !census_find((uintptr_t)&self, &stack))
        return;
    long copy = sys(SYS_mmap, NULL, extent(), PROT_READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy < 0)
        return;
    memcpy((void *)copy, (const void *)round_down(stack.bytes, PAGE), extent());
    detached = region_move(copy, extent(), first_page(), extent());
    if (!detached)
        sys(SYS_munmap, copy, extent());
}

void own_storage_attach(void) {
    if (!detached)
        return;
    detached = false;
    memcpy((void *)stack.bytes, (const void *)stack.address, stack.size);
    host_mirror(round_down(stack.bytes, PAGE), first_page(), extent());
    view_restore_protections(view_at(stack.address));
}
