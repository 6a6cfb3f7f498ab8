/* The program's mprotect and madvise, on objects in views. */
#include "heap/aliased/view.h"
#include "heap/heap.h"
#include "heap/shared.h"
#include "os/sys.h"

#include <string.h>

bool shared_holds(uintptr_t address) {
    return region_holds(REGION_ALIASES, address);
}

static bool live_object_on(uintptr_t page, struct object *object) {
    return shared_holds(page) && !bits_test(view_at(page)->guards, page_in_view(page)) &&
           heap_find(page, object) && !object->freed;
}

/* Programs round outward, so the range may cover revoked pages. Those stay as they are. The
 * records keep the change for a forked child. */
long shared_protect(uintptr_t start, size_t size, int protection) {
    struct object object;
    int change = (protection ^ PROT_READ_WRITE) & (PROT_READ_WRITE | PROT_EXEC);
    for (uintptr_t page = start; page - start < size; page += PAGE) {
        if (!live_object_on(page, &object))
            continue;
        long result = sys(SYS_mprotect, page, PAGE, protection);
        if (result < 0)
            return result;
        view_at(page)->tampered = true;
        record_at(page)->shape &= ~SHAPE_MASK(PROTECTION);
        record_at(page)->shape |= SHAPE_OF(PROTECTION, change);
    }
    return 0;
}

/* A view is shared memory, which MADV_DONTNEED does not zero. No other advice shows. */
void shared_discard(uintptr_t start, size_t size) {
    struct object object;
    for (uintptr_t page = start; page - start < size; page += PAGE) {
        if (!live_object_on(page, &object))
            continue;
        uintptr_t from = greater(page, object.address);
        uintptr_t end = lesser(page + PAGE, object.address + object.size);
        if (from < end)
            memset((void *)canonical_of(from), 0, end - from);
    }
}
