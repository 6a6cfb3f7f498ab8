#include "object/protected.h"

#include "alias/alias.h"
#include "finding/debug.h"
#include "finding/overflow.h"
#include "finding/quarantine.h"
#include "object/large_object.h"
#include "object/policy.h"
#include "object/unprotected.h"
#include "os/lock.h"
#include "os/options.h"
#include "scan/reclaim.h"

enum {
    /* After a limit was hit, this many objects go without an alias before we ask again. */
    RETRY_INTERVAL = 2048
};

static __thread unsigned until_retry;

static SLOW_PATH uintptr_t take_from_new_view(size_t size, size_t alignment) {
    if (until_retry) {
        until_retry--;
        return 0;
    }
    uintptr_t address = 0;
    for (bool refilled = true; refilled && !address;) {
        runtime_lock();
        reclaim_if_due();
        refilled = alias_refill(size);
        runtime_unlock();
        address = alias_take(size, alignment);
    }
    until_retry = address ? 0 : RETRY_INTERVAL;
    return address;
}

static void *allocate_small(size_t size, size_t alignment, struct call call, stack_id stack) {
    uintptr_t address = alias_take(size, alignment);
    if (unlikely(!address) && !(address = take_from_new_view(size, alignment)))
        return unprotected_allocate(size, alignment, call);
    /* Counting is atomic, and would wait for the first store to the new page to miss the TLB. */
    struct moment moment = {stack, self.number, thread_count_protected()};
    /* The last owner's pointers would pass for holders, and keep dead aliases. */
    if (size >= GRANULE)
        memset((void *)address, 0, round_down(size, GRANULE));
    canary_write_after_zeros(address, size);
    record_open(record_at(address), alias_place(address, size), moment);
    debug_on_allocation(address, moment.serial);
    return (void *)address;
}

static void *allocate(size_t size, size_t alignment, struct call call, stack_id stack) {
    if (unlikely(is_large(size, alignment)))
        return large_object_allocate(size, alignment, stack, reclaim_if_due);
    return allocate_small(size, alignment, call, stack);
}

FLAT void *protected_allocate(size_t size, size_t alignment, struct call call) {
    return allocate(size, alignment, call, stack_of_call(call));
}

INLINE void check_canary(uintptr_t page, const char *noticed, struct call call) {
    uint64_t shape = record_shape(record_at(page));
    uintptr_t address = page + SHAPE_GET(shape, START) * GRANULE;
    if (SHAPE_GET(shape, STATE) == RECORD_LIVE &&
        unlikely(canary_damage(canonical_of(address), SHAPE_GET(shape, SIZE))))
        overflow_examine(address, noticed, call);
}

/* The neighbours are the objects made just before and just after it. */
static void check_canaries(uintptr_t page, size_t pages, struct call call) {
    check_canary(page, "free", call);
    if (page_in_view(page) > 0)
        check_canary(alias_first_page(page - PAGE), "neighbour", call);
    if (page_in_view(page) + pages < WINDOW_PAGES)
        check_canary(page + pages * PAGE, "neighbour", call);
}

/* The shape of the live object that starts at `address`, or 0. */
INLINE uint64_t live_shape(uintptr_t address) {
    uint64_t shape = record_shape(record_at(address));
    return SHAPE_GET(shape, STATE) == RECORD_LIVE &&
                   SHAPE_GET(shape, START) * GRANULE == address % PAGE
               ? shape
               : 0;
}

static bool release_alias(uintptr_t address, struct call call, stack_id stack) {
    struct record *record = record_at(address);
    uint64_t shape = live_shape(address);
    if (unlikely(!shape))
        return false;
    uint64_t serial = moment_unpack(record->allocated, 0).serial;
    debug_on_free(address, serial, stack);
    check_canaries(round_down(address, PAGE), shape_pages(shape), call);
    if (unlikely(options.keep_going))
        quarantine_save(serial, canonical_of(address), SHAPE_GET(shape, SIZE));
    if (unlikely(
            !record_close(record, shape, (struct moment){stack, self.number, thread_serial()})))
        return false;
    if (unlikely(!alias_revoke(address, shape)))
        thread_count_lost();
    return true;
}

static void release(uintptr_t address, struct call call, stack_id stack) {
    bool released = likely(region_holds(REGION_ALIASES, address))
                        ? release_alias(address, call, stack)
                        : large_object_release(address, call, stack);
    if (unlikely(!released))
        finding_bad_free(address, call);
}

FLAT void protected_release(uintptr_t address, struct call call) {
    /* These are usually far from the cache, and can arrive while the stack is walked. */
    if (likely(region_holds(REGION_ALIASES, address))) {
        __builtin_prefetch(record_at(address) - 1);
        __builtin_prefetch(&record_at(address)[1].shape);
        __builtin_prefetch((const void *)canonical_of(address));
    }
    if (unlikely(region_holds(REGION_PLAIN, address)))
        unprotected_release(address, call);
    else
        release(address, call, stack_of_call(call));
}

/* One walk of the stack serves as the new object's allocation and the old one's free. */
void *protected_resize(uintptr_t address, size_t size, struct call call) {
    if (unlikely(large_object_can_resize(address, size)))
        return large_object_resize(address, size, call, stack_of_call(call), reclaim_if_due);
    uint64_t shape = region_holds(REGION_ALIASES, address) ? live_shape(address) : 0;
    if (unlikely(!shape))
        return policy_resize_by_copy(address, size, call);
    stack_id stack = stack_of_call(call);
    void *fresh = allocate(size, GRANULE, call, stack);
    if (likely(fresh)) {
        memcpy(fresh, (const void *)canonical_of(address), lesser(size, SHAPE_GET(shape, SIZE)));
        release(address, call, stack);
    }
    return fresh;
}
