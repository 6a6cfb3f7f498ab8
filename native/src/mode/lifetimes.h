/* Guesses from an object's allocating stack whether it will die young. A view of such objects dies
 * whole, and is revoked in one call. A wrong guess only costs time, so stacks may share a score and
 * threads may race on it. */
#pragma once

#include "heap/record.h"
#include "run/coverage.h"

enum {
    LIFETIME_SCORES = 4096
};

extern _Atomic int8_t lifetime_scores[LIFETIME_SCORES];

INLINE bool lifetime_is_short(uint32_t stack) {
    return atomic_load_explicit(&lifetime_scores[stack % LIFETIME_SCORES], memory_order_relaxed) >
           0;
}

/* At an object's free. One survivor spoils a run of pages, so it outweighs several that do not. */
INLINE void lifetime_learn(struct moment birth) {
    enum {
        ONE_IN = 7,
        OLD_PENALTY = 8,
        LIMIT = 100
    };
    if (likely(birth.serial % ONE_IN))
        return;
    _Atomic int8_t *score = &lifetime_scores[birth.stack % LIFETIME_SCORES];
    bool is_young = allocations_so_far() < birth.serial + JOURNAL_QUEUE_OBJECTS;
    int next = *score + (is_young ? 1 : -OLD_PENALTY);
    if (next >= -LIMIT && next <= LIMIT)
        atomic_store_explicit(score, next, memory_order_relaxed);
}
