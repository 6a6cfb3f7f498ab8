/* mmap, mprotect, madvise and mlockall, which must treat heap objects as they do under glibc. */
#include "alias/alias.h"
#include "heap/large.h"
#include "heap/plain.h"
#include "object/start.h"
#include "os/journal.h"
#include "os/lock.h"
#include "os/maps.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "scan/census.h"
#include "sparse/place.h"

#include <string.h>

static int result_of(long result) {
    if (result >= 0)
        return 0;
    errno = (int)-result;
    return -1;
}

static bool is_in_views(const void *start) {
    return region_holds(REGION_ALIASES, (uintptr_t)start) && (uintptr_t)start % PAGE == 0;
}

static bool live_object_on(uintptr_t page, struct object *object) {
    return census_find(page, object) && !object->freed;
}

static void note_tampering(const void *start, size_t size) {
    uintptr_t address = (uintptr_t)start;
    if (region_holds(REGION_SPARSE, address))
        place_note_tampering(address, size);
    struct large *large = large_at(address);
    if (large)
        large->tampered = census_tampered = true;
    for (size_t at = round_down(address, PLAIN_SPAN_BYTES);
         at < address + size && region_holds(REGION_PLAIN, at); at += PLAIN_SPAN_BYTES)
        ((struct plain_span *)plain_slot_at(at).span)->tampered = census_tampered = true;
}

/* A dead object's pages may be unmapped, and a hint must not lead the kernel to fill them. */
EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int file, off_t offset) {
    if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) && region_of((uintptr_t)hint) != REGION_COUNT)
        hint = NULL;
    if (flags & MAP_FIXED)
        note_tampering(hint, size);
    return NEXT(mmap)(hint, size, protection, flags, file, offset);
}

EXPORT extern __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

/* Programs round outward, so the range may cover revoked pages. Those stay as they are. The
 * records keep the change for a forked child. */
static int protect_views(uintptr_t start, size_t size, int protection) {
    struct object object;
    int change = (protection ^ PROT_READ_WRITE) & (PROT_READ_WRITE | PROT_EXEC);
    for (uintptr_t page = start; page - start < size; page += PAGE) {
        if (!region_holds(REGION_ALIASES, page) || !live_object_on(page, &object))
            continue;
        long result = sys(SYS_mprotect, page, PAGE, protection);
        if (result < 0)
            return result_of(result);
        view_at(page)->tampered = true;
        record_at(page)->shape &= ~SHAPE_MASK(PROTECTION);
        record_at(page)->shape |= SHAPE_OF(PROTECTION, change);
    }
    return 0;
}

EXPORT int mprotect(void *start, size_t size, int protection) {
    if (is_in_views(start))
        return protect_views((uintptr_t)start, size, protection);
    note_tampering(start, size);
    return NEXT(mprotect)(start, size, protection);
}

/* A view is shared memory, which MADV_DONTNEED does not zero. No other advice shows. */
static void discard_views(uintptr_t start, size_t size) {
    struct object object;
    for (uintptr_t page = start; page - start < size; page += PAGE) {
        if (!region_holds(REGION_ALIASES, page) || !live_object_on(page, &object))
            continue;
        uintptr_t from = greater(page, object.address);
        uintptr_t end = lesser(page + PAGE, object.address + object.size);
        if (from < end)
            memset((void *)canonical_of(from), 0, end - from);
    }
}

EXPORT int madvise(void *start, size_t size, int advice) {
    if (!is_in_views(start)) {
        if (advice != MADV_HUGEPAGE && advice != MADV_NOHUGEPAGE && advice > MADV_WILLNEED)
            note_tampering(start, size);
        return NEXT(madvise)(start, size, advice);
    }
    if (advice == MADV_WIPEONFORK)
        return result_of(-EINVAL); /* as for any shared memory: the caller must not count on it */
    if (advice == MADV_DONTNEED)
        discard_views((uintptr_t)start, size);
    /* An empty range has the kernel check the advice alone. */
    return result_of(sys(SYS_madvise, start, 0, advice));
}

struct locking {
    int flags;
    long result;
};

static void lock_mapping(const struct mapping *mapping, void *context) {
    struct locking *locking = context;
    enum region_id region = region_of(mapping->start);
    bool is_programs = region == REGION_COUNT || region == REGION_LARGE;
    if (!is_programs || !mapping->readable || journal_is_mapped_at(mapping->start) ||
        strncmp(mapping->name, "[v", 2) == 0 || locking->result < 0)
        return;
    locking->result = sys(SYS_mlock2, mapping->start, mapping->end - mapping->start,
                          locking->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

/* The kernel would charge every alias against the program's allowance, and refuse to revoke locked
 * pages. So the program's own mappings are locked, one by one. */
EXPORT int mlockall(int flags) {
    struct locking locking = {flags, 0};
    if (!runtime_is_checking || flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
        return NEXT(mlockall)(flags);
    runtime_lock();
    bool by_hand = flags & MCL_CURRENT && maps_each(lock_mapping, &locking);
    int rest = by_hand ? flags & ~MCL_CURRENT : flags;
    if (locking.result < 0)
        sys(SYS_munlockall);
    else if (!by_hand || rest & MCL_FUTURE)
        locking.result = sys(SYS_mlockall, rest);
    if (locking.result == 0)
        region_unlock_new = flags & MCL_FUTURE;
    runtime_unlock();
    return result_of(locking.result);
}
