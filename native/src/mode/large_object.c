#include "mode/large_object.h"

#include "finding/debug.h"
#include "finding/overflow.h"
#include "heap/aliased/span.h"
#include "heap/canary.h"
#include "heap/large/large.h"
#include "heap/saved_contents.h"
#include "os/lock.h"
#include "os/sys.h"
#include "os/thread.h"
#include "run/coverage.h"
#include "run/options.h"

#include <string.h>

static struct large *create(size_t size, size_t alignment, reclaimer *reclaim) {
    runtime_lock();
    reclaim();
    runtime_unlock();
    return large_create(size, alignment);
}

static void *publish(struct large *large, stack_id stack) {
    if (large_has_canary(large))
        canary_repair(large->address, large->size);
    if (large_has_front_canary(large))
        canary_write_front(large->address);
    if (!stack)
        coverage_count_unprotected();
    struct moment moment = {stack, self.number, stack ? coverage_count_protected() : 1};
    record_open(&large->record, 0, moment);
    if (stack)
        debug_on_allocation(large->address, moment.serial);
    return (void *)large->address;
}

void *large_object_allocate(size_t size, size_t alignment, stack_id stack, reclaimer *reclaim) {
    struct large *large = create(size, alignment, reclaim);
    if (!large)
        return NULL;
    large_furnish(large);
    return publish(large, stack);
}

static struct large *live_at(uintptr_t address) {
    struct large *large = large_at(address);
    return large && large->address == address &&
                   SHAPE_GET(record_shape(&large->record), STATE) == RECORD_LIVE
               ? large
               : NULL;
}

static bool has_broken_canary(const struct large *large) {
    return (large_has_canary(large) && sys_readable(large->address + large->size) &&
            canary_damage(large->address, large->size)) ||
           (large_has_front_canary(large) && sys_readable(large->address) &&
            canary_front_damage(large->address));
}

/* With the lock, so that a second free cannot unmap the pages while this one reads them. */
static bool close_record(uintptr_t address, struct call call, stack_id stack) {
    runtime_lock();
    struct large *large = live_at(address);
    if (large) {
        uint64_t serial = moment_unpack(large->record.allocated, 0).serial;
        debug_on_free(address, serial, stack);
        if (has_broken_canary(large))
            overflow_examine(address, "free", call);
        if (contents_are_wanted && stack && !large->tampered)
            contents_save(serial, address, large->size);
        record_close(&large->record, record_shape(&large->record),
                     (struct moment){stack, self.number, greater(allocations_so_far(), 1)});
    }
    runtime_unlock();
    return large != NULL;
}

static void unmap(uintptr_t address, stack_id stack) {
    if (!large_revoke(large_at(address)) && stack)
        coverage_count_lost();
    else if (options.fast)
        coverage_count_frees(JOURNAL_STRIPE_AT_ONCE, 1);
}

bool large_object_release(uintptr_t address, struct call call, stack_id stack) {
    if (!close_record(address, call, stack))
        return false;
    unmap(address, stack);
    return true;
}

bool large_object_can_resize(uintptr_t address, size_t size) {
    return size >= SPAN_OBJECT_LIMIT && live_at(address);
}

/* The lock keeps a scan out while neither object is live. */
void *large_object_resize(uintptr_t address, size_t size, struct call call, stack_id stack,
                          reclaimer *reclaim) {
    /* Between addresses that are aligned alike, the kernel moves whole page tables. */
    size_t alignment = size >= VIEW_BYTES ? VIEW_BYTES : GRANULE;
    struct large *old = large_at(address), *fresh = create(size, alignment, reclaim);
    if (!fresh)
        return NULL;
    runtime_lock();
    if (close_record(address, call, stack)) {
        if (!large_move(old, fresh))
            memcpy((void *)fresh->address, (const void *)address, lesser(size, old->size));
        unmap(address, stack);
    } else {
        finding_bad_free(address, call);
    }
    void *result = publish(fresh, stack);
    runtime_unlock();
    return result;
}
