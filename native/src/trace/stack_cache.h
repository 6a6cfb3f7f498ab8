/* Recognises a stack that was seen before without unwinding it. A pattern lists every word that the
 * unwinder would read, by its distance from the entry point's frame, with the value that it must
 * have. If all agree the unwinder would find the same frames, so this is exact.
 *
 * Looking takes no lock. */
#pragma once

#include "os/thread.h"
#include "trace/depot.h"

enum {
    PATTERN_SETS_LOG2 = 9,
    /* A check keeps its distance, in words, in these low bits. */
    PATTERN_DISTANCE_BITS = 16,
    /* Return addresses are checked this many at a time; the last is repeated to fill its group. */
    PATTERN_GROUP = 4,
};

struct pattern {
    stack_id stack;
    /* ENTRY_COUNT once its code is unloaded. */
    uint16_t entry;
    /* The greatest distance. */
    uint16_t reach;
    /* Return addresses come first. Saved frame pointers follow, as distances in bytes. */
    uint16_t address_count, check_count;
    uint64_t checks[];
};

/* The last two patterns for each place and depth of a call. */
extern const struct pattern *_Atomic recent_patterns[1 << PATTERN_SETS_LOG2][2];

INLINE const struct pattern *_Atomic *patterns_near(struct call call) {
    uint64_t place = frame_return_address(call.frame) + ((uintptr_t)call.frame << 16);
    return recent_patterns[hash_mix(0, place) >> (64 - PATTERN_SETS_LOG2)];
}

INLINE bool pattern_fits(const struct pattern *pattern, struct call call) {
    uintptr_t base = (uintptr_t)call.frame;
    if (unlikely(!pattern || pattern->entry != call.entry || base < self.stack_low ||
                 (uintptr_t)(call.frame + pattern->reach) >= self.stack_high))
        return false;
    const uint64_t *check = pattern->checks;
    const uint64_t *end = check + pattern->address_count;
    do {
        uint64_t difference = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < PATTERN_GROUP; i++, check++)
            difference |= call.frame[(uint16_t)*check] ^ *check >> PATTERN_DISTANCE_BITS;
        if (unlikely(difference))
            return false;
    } while (check < end);
    for (end = pattern->checks + pattern->check_count; check < end; check++)
        if (call.frame[(uint16_t)*check] != base + (*check >> PATTERN_DISTANCE_BITS))
            return false;
    return true;
}

/* The call's stack, or 0 if it has to be unwound. */
INLINE stack_id stack_cache_find(struct call call) {
    const struct pattern *_Atomic *recent = patterns_near(call);
    for (size_t way = 0; way < 2; way++) {
        const struct pattern *pattern = atomic_load_explicit(&recent[way], memory_order_acquire);
        if (likely(pattern_fits(pattern, call)))
            return pattern->stack;
    }
    return 0;
}

/* The call was unwound, to `stack`. Stacks that come up often get a pattern, which takes the
 * runtime lock. */
void stack_cache_learn(struct call call, stack_id stack);

/* After dlclose: other code may come to the same addresses. The caller holds the runtime lock. */
void stack_cache_drop_unloaded(void);
