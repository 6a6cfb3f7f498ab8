#include "mode/protected.h"

#include "finding/debug.h"
#include "finding/overflow.h"
#include "heap/aliased/alias.h"
#include "heap/aliased/guarded.h"
#include "heap/saved_contents.h"
#include "mode/fast.h"
#include "mode/groups.h"
#include "mode/large_object.h"
#include "mode/mode.h"
#include "mode/unprotected.h"
#include "os/check.h"
#include "os/lock.h"
#include "run/coverage.h"
#include "run/options.h"
#include "scan/reclaim_aliases.h"
#include "scan/reclaim_mappings.h"

enum {
    /* After a limit was hit, this many objects go without an alias before we ask again. */
    RETRY_INTERVAL = 2048
};

_Static_assert((int)STACK_ID_BITS <= MOMENT_STACK_BITS, "a record holds every stack id");

static __thread unsigned until_retry;

static bool replace_view(size_t size) {
    struct view *old = alias_give_up_view(size);
    if (options.fast)
        fast_between_views(old, size);
    return alias_refill(size);
}

/* `may_grow` is NULL for an object without a guard. */
static SLOW_PATH uintptr_t take_from_new_view(size_t size, size_t alignment,
                                              bool (*may_grow)(void)) {
    if (until_retry) {
        until_retry--;
        return 0;
    }
    uintptr_t address = 0;
    for (bool refilled = true; refilled && !address;) {
        runtime_lock();
        reclaim_aliases_if_due();
        bool is_allowed = !may_grow || may_grow();
        refilled = is_allowed && (may_grow ? guarded_refill(size) : replace_view(size));
        runtime_unlock();
        if (!is_allowed)
            return 0;
        address = may_grow ? guarded_take(size, alignment) : alias_take(size, alignment);
    }
    until_retry = address ? 0 : RETRY_INTERVAL;
    return address;
}

INLINE void *open_object(uintptr_t address, size_t size, stack_id stack, bool is_guarded) {
    /* Counting is atomic, and would wait for the first store to the new page to miss the TLB. */
    struct moment moment = {stack, self.number, coverage_count_protected()};
    /* The last owner's pointers would pass for holders, and keep dead aliases. */
    granules_clear(address, size / GRANULE);
    if (!is_guarded || alias_has_front_canary(address))
        canary_write_front(address);
    if (!is_guarded || alias_has_canary(view_at(address), address, size))
        canary_write_after_zeros(address, size);
    record_open(record_at(address), alias_place(address, size), moment);
    debug_on_allocation(address, moment.serial);
    return (void *)address;
}

NOINLINE void *protected_allocate_guarded(size_t size, size_t alignment, stack_id stack,
                                          bool (*may_grow)(void)) {
    uintptr_t address = guarded_take(size, alignment);
    if (unlikely(!address) && !(address = take_from_new_view(size, alignment, may_grow)))
        return NULL;
    return open_object(address, size, stack, true);
}

static bool always(void) {
    return true;
}

NOINLINE FLAT void *protected_allocate_unguarded(size_t size, size_t alignment, struct call call,
                                                 stack_id stack) {
    if (unlikely(is_large(size, alignment)))
        return large_object_allocate(size, alignment, stack, reclaim_aliases_if_due);
    if (unlikely(!size)) { /* a guard costs it nothing */
        void *empty = protected_allocate_guarded(size, alignment, stack, always);
        return empty ? empty : unprotected_allocate(size, alignment, call);
    }
    uintptr_t address = alias_take(size, alignment);
    if (unlikely(!address) && !(address = take_from_new_view(size, alignment, NULL)))
        return unprotected_allocate(size, alignment, call);
    return open_object(address, size, stack, false);
}

static void *allocate(size_t size, size_t alignment, struct call call, stack_id stack) {
    if (options.fast)
        alias_group = group_choose(stack);
    uintptr_t address =
        likely(size - 1 < TINY_LIMIT - 1 && alignment == GRANULE) ? alias_take_tiny(size) : 0;
    return likely(address) ? open_object(address, size, stack, false)
                           : protected_allocate_unguarded(size, alignment, call, stack);
}

FLAT void *protected_allocate(size_t size, size_t alignment, struct call call) {
    ASSERT(self.phase == THREAD_BUSY);
    return allocate(size, alignment, call, stack_of_call(call));
}

/* What to add to an address in the view to read its bytes. An alias is often in the TLB already,
 * or soon wanted there, but another thread or the program's mprotect could take it away. */
INLINE uintptr_t reading_shift(const struct view *view) {
    return likely(__libc_single_threaded && !view->tampered)
               ? 0
               : view->memory.span - view->memory.base;
}

INLINE void check_neighbour(uintptr_t page, uint64_t shape, uintptr_t shift, struct call call) {
    uintptr_t address = page + SHAPE_GET(shape, START) * GRANULE;
    if (SHAPE_GET(shape, STATE) == RECORD_LIVE &&
        unlikely(canary_damage(address + shift, SHAPE_GET(shape, SIZE))))
        overflow_examine(address, "neighbour", call);
}

/* The neighbours are the objects made just before and just after it. Going by their addresses, with
 * alias_first_page, would add 40 instructions to each free. */
INLINE void check_canaries(uintptr_t address, uint64_t shape, size_t pages, struct call call) {
    const struct record *record = record_at(address);
    uintptr_t page = round_down(address, PAGE), shift = reading_shift(view_at(address));
    if (unlikely(canary_damage(address + shift, SHAPE_GET(shape, SIZE)) |
                 canary_front_damage(address + shift)))
        overflow_examine(address, "free", call);
    if (options.fast) /* each neighbour costs a miss of the cache, and is checked at its own free */
        return;
    if (likely(page_in_view(page) > 0)) {
        uint64_t before = record_shape(record - 1);
        size_t back = 1;
        if (unlikely(SHAPE_GET(before, STATE) == RECORD_TAIL)) {
            back += SHAPE_GET(before, SIZE);
            before = record_shape(record - back);
        }
        check_neighbour(page - back * PAGE, before, shift, call);
    }
    if (likely(page_in_view(page) + pages < VIEW_PAGES))
        check_neighbour(page + pages * PAGE, record_shape(record + pages), shift, call);
}

/* It may lack either canary, and has no neighbours. */
INLINE void check_guarded(uintptr_t address, size_t size, struct call call) {
    uintptr_t bytes = canonical_of(address);
    if ((alias_has_front_canary(address) && canary_front_damage(bytes)) ||
        (alias_has_canary(view_at(address), address, size) && canary_damage(bytes, size)))
        overflow_examine(address, "free", call);
}

/* The shape of the live object that starts at `address`, or 0. */
INLINE uint64_t live_shape(uintptr_t address) {
    uint64_t shape = record_shape(record_at(address));
    return SHAPE_GET(shape, STATE) == RECORD_LIVE &&
                   SHAPE_GET(shape, START) * GRANULE == address % PAGE
               ? shape
               : 0;
}

INLINE void close_object(uintptr_t address, uint64_t shape, size_t pages, bool is_guarded,
                         struct call call, stack_id stack) {
    struct record *record = record_at(address);
    size_t size = SHAPE_GET(shape, SIZE);
    debug_on_free(address, moment_unpack(record->allocated, 0).serial, stack);
    struct slot_granules slot = {address % VIEW_BYTES / GRANULE - 1, granules_for(size)};
    if (is_guarded) {
        slot = view_slot(view_at(address), address, size);
        check_guarded(address, size, call);
    } else {
        check_canaries(address, shape, pages, call);
    }
    if (unlikely(contents_are_wanted))
        contents_save(moment_unpack(record->allocated, 0).serial, canonical_of(address), size);
    struct moment moment = {stack, self.number, allocations_so_far()};
    if (unlikely(!record_close(record, shape, moment)))
        finding_bad_free(address, call);
    else if (options.fast && fast_defer(address, size, stack))
        return;
    else if (unlikely(!alias_revoke(address, slot, pages)) &&
             !mappings_revoke_anyway(address, pages))
        coverage_count_lost();
}

static NOINLINE FLAT void release_other(uintptr_t address, struct call call) {
    if (region_holds(REGION_PLAIN, address))
        unprotected_release(address, call);
    else if (!large_object_release(address, call, stack_of_call(call)))
        finding_bad_free(address, call);
}

static NOINLINE FLAT void close_any_object(uintptr_t address, uint64_t shape, struct call call,
                                           stack_id stack) {
    const struct view *view = view_at(address);
    close_object(address, shape, shape_pages(view, shape), view->tier >= TIER_EMPTY, call, stack);
}

static void release_alias(uintptr_t address, struct call call, stack_id stack) {
    uint64_t shape = live_shape(address);
    if (unlikely(!shape))
        finding_bad_free(address, call);
    else if (likely(address % PAGE + SHAPE_GET(shape, SIZE) < PAGE && address % PAGE))
        close_object(address, shape, 1, false, call, stack);
    else
        close_any_object(address, shape, call, stack);
}

FLAT void protected_release(uintptr_t address, struct call call) {
    ASSERT(self.phase == THREAD_BUSY);
    if (unlikely(!region_holds(REGION_ALIASES, address))) {
        release_other(address, call);
        return;
    }
    /* These are usually far from the cache, and can arrive while the stack is walked. */
    __builtin_prefetch(record_at(address) - 1);
    __builtin_prefetch(&record_at(address)[1].shape);
    __builtin_prefetch(view_at(address));
    /* As reading_shift chooses, but a lone thread need not wait for the view. */
    const char *bytes = (const char *)(__libc_single_threaded ? address : canonical_of(address));
    __builtin_prefetch(bytes - GRANULE);
    __builtin_prefetch(bytes - GRANULE + CACHE_LINE);
    release_alias(address, call, stack_of_call(call));
}

static NOINLINE void *resize_other(uintptr_t address, size_t size, struct call call) {
    if (large_object_can_resize(address, size))
        return large_object_resize(address, size, call, stack_of_call(call),
                                   reclaim_aliases_if_due);
    return mode_resize_by_copy(address, size, call);
}

/* One walk of the stack serves as the new object's allocation and the old one's free. */
FLAT void *protected_resize(uintptr_t address, size_t size, struct call call) {
    ASSERT(self.phase == THREAD_BUSY);
    uint64_t shape = likely(region_holds(REGION_ALIASES, address)) ? live_shape(address) : 0;
    if (unlikely(!shape))
        return resize_other(address, size, call);
    stack_id stack = stack_of_call(call);
    void *fresh = allocate(size, GRANULE, call, stack);
    if (likely(fresh)) {
        memcpy(fresh, (const void *)canonical_of(address), lesser(size, SHAPE_GET(shape, SIZE)));
        release_alias(address, call, stack);
    }
    return fresh;
}
