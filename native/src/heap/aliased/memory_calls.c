/* The program's mmap, mprotect and madvise, on objects in views. */
#include "heap/aliased/overlay.h"
#include "heap/aliased/view.h"
#include "heap/heap.h"
#include "heap/shared.h"
#include "os/sys.h"
#include "run/journal.h"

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

/* How many bytes of `page` are a live object's, and from where on. */
static size_t own_bytes(uintptr_t page, uintptr_t *from) {
    struct object object;
    if (!live_object_on(page, &object))
        return 0;
    *from = greater(page, object.address);
    uintptr_t end = lesser(page + PAGE, object.address + object.size);
    return *from < end ? end - *from : 0;
}

/* A view is shared memory, which MADV_DONTNEED does not zero. */
void shared_discard(uintptr_t start, size_t size) {
    for (uintptr_t page = start, from = 0; page - start < size; page += PAGE) {
        size_t bytes = own_bytes(page, &from);
        if (bytes)
            memset((void *)canonical_of(from), 0, bytes);
    }
}

static long add_overlays(uintptr_t start, size_t size, enum overlay_kind kind) {
    for (uintptr_t page = start, from = 0; page - start < size; page += PAGE)
        if (own_bytes(page, &from) && !overlay_add(page, kind))
            return -ENOMEM;
    return 0;
}

long shared_advise(uintptr_t start, size_t size, int advice) {
    if (advice == MADV_WIPEONFORK)
        return add_overlays(start, size, OVERLAY_WIPED);
    if (advice == MADV_KEEPONFORK)
        overlay_remove(start, size, OVERLAY_WIPED);
    if (advice == MADV_DONTNEED)
        shared_discard(start, size);
    /* No other advice shows. An empty range has the kernel check the advice alone. */
    return sys(SYS_madvise, start, 0, advice);
}

/* A private mapping is no different from a copy, which forks and scans then need not know of. */
static long copy_in(uintptr_t start, size_t size, int protection, int file, off_t offset) {
    overlay_remove(start, size, OVERLAY_MAPPED | OVERLAY_WIPED);
    shared_discard(start, size);
    for (uintptr_t page = start, from = 0; file >= 0 && page - start < size; page += PAGE) {
        size_t bytes = own_bytes(page, &from);
        if (bytes)
            sys(SYS_pread64, file, canonical_of(from), bytes, offset + (from - start));
    }
    return shared_protect(start, size, protection);
}

long shared_map(uintptr_t start, size_t size, int protection, int flags, int file, off_t offset) {
    /* Somewhere else first, where the kernel checks the arguments and can do no harm. */
    long trial = sys(SYS_mmap, NULL, size, protection, flags & ~MAP_FIXED, file, offset);
    if (trial < 0)
        return trial;
    long result = -ENOMEM;
    if ((flags & MAP_TYPE) == MAP_PRIVATE) {
        result = copy_in(start, size, protection, flags & MAP_ANONYMOUS ? -1 : file, offset);
    } else if (!backend->maps_spans) {
        WARN_ONCE("the program's mmap of shared memory over one of its own objects failed, as the "
                  "guest cannot do that below 128 KiB; use --backend host");
    } else {
        overlay_remove(start, size, OVERLAY_WIPED);
        if (add_overlays(start, size, OVERLAY_MAPPED) == 0 && region_move(trial, size, start, size))
            return 0;
        overlay_remove(start, size, OVERLAY_MAPPED);
    }
    sys(SYS_munmap, trial, size);
    return result;
}
