/* For --fast: chooses by its allocating stack which others a new object shares a view with. A view
 * that dies whole is revoked in one call, and one that stays whole is a single entry in the TLB.
 *
 * A wrong guess only costs time, so stacks may share their figures and threads may race on them. */
#pragma once

#include "heap/aliased/alias.h"
#include "run/coverage.h"

enum {
    GROUP_SLOTS = 8192,
    GROUP_WATCHED_LOG2 = 4,
};

extern _Atomic enum alias_group group_guesses[GROUP_SLOTS];

NOINLINE enum alias_group group_watch_birth(struct moment birth);
NOINLINE void group_watch_death(struct moment birth);

/* Picks 1 serial number in 2^`share_log2`, with no period that a loop could have too. */
INLINE bool group_picks(uint64_t serial, unsigned share_log2) {
    return hash_mix(0, serial) >> (64 - share_log2) == 0;
}

/* For the object that is about to be made. */
INLINE enum alias_group group_choose(uint32_t stack) {
    struct moment birth = {.stack = stack, .serial = coverage_next_serial()};
    return unlikely(group_picks(birth.serial, GROUP_WATCHED_LOG2))
               ? group_watch_birth(birth)
               : atomic_load_explicit(&group_guesses[stack % GROUP_SLOTS], memory_order_relaxed);
}

/* At each object's free. */
INLINE void group_learn(struct moment birth) {
    if (unlikely(group_picks(birth.serial, GROUP_WATCHED_LOG2)))
        group_watch_death(birth);
}
