/* mmap, mprotect, madvise and mlockall, which must treat heap objects as they do under glibc. */
#include "heap/heap.h"
#include "heap/shared.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "process/memory_lock.h"
#include "run/coverage.h"
#include "scan/reclaim_mappings.h"

static int result_of(long result) {
    if (result >= 0)
        return 0;
    errno = (int)-result;
    return -1;
}

static bool is_in_views(const void *start) {
    return shared_holds((uintptr_t)start) && (uintptr_t)start % PAGE == 0;
}

/* A dead object's pages may be unmapped, and a hint must not lead the kernel to fill them. */
EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int file, off_t offset) {
    if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) && region_of((uintptr_t)hint) != REGION_COUNT)
        hint = NULL;
    if (flags & MAP_FIXED && is_in_views(hint)) {
        long result = shared_map((uintptr_t)hint, size, protection, flags, file, offset);
        return result_of(result) == 0 ? hint : MAP_FAILED;
    }
    if (flags & MAP_FIXED)
        heap_note_tampering((uintptr_t)hint, size);
    void *address = NEXT(mmap)(hint, size, protection, flags, file, offset);
    if (address == MAP_FAILED && errno == ENOMEM && mappings_yield_to_program())
        return NEXT(mmap)(hint, size, protection, flags, file, offset);
    return address;
}

EXPORT extern __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

EXPORT int mprotect(void *start, size_t size, int protection) {
    if (is_in_views(start))
        return result_of(shared_protect((uintptr_t)start, size, protection));
    heap_note_tampering((uintptr_t)start, size);
    int result = NEXT(mprotect)(start, size, protection);
    if (result < 0 && errno == ENOMEM && mappings_yield_to_program())
        return NEXT(mprotect)(start, size, protection);
    return result;
}

EXPORT int madvise(void *start, size_t size, int advice) {
    if (!is_in_views(start)) {
        if (advice != MADV_HUGEPAGE && advice != MADV_NOHUGEPAGE && advice > MADV_WILLNEED)
            heap_note_tampering((uintptr_t)start, size);
        return NEXT(madvise)(start, size, advice);
    }
    return result_of(shared_advise((uintptr_t)start, size, advice));
}

EXPORT int mlockall(int flags) {
    if (!runtime_is_checking || flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
        return NEXT(mlockall)(flags);
    return result_of(memory_lock_all(flags));
}
