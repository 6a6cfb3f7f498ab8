#include "process/memory_lock.h"

#include "heap/heap.h"
#include "os/lock.h"
#include "os/maps.h"
#include "os/sys.h"
#include "run/journal.h"

#include <string.h>

struct locking {
    int flags;
    long result;
};

static void lock_mapping(const struct mapping *mapping, void *context) {
    struct locking *locking = context;
    const struct heap *heap = heap_of(mapping->start);
    bool is_programs = heap ? heap->is_lockable : region_of(mapping->start) == REGION_COUNT;
    if (!is_programs || !mapping->readable || journal_is_mapped_at(mapping->start) ||
        strncmp(mapping->name, "[v", 2) == 0 || locking->result < 0)
        return;
    locking->result = sys(SYS_mlock2, mapping->start, mapping->end - mapping->start,
                          locking->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

long memory_lock_all(int flags) {
    struct locking locking = {flags, 0};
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
    return locking.result;
}
