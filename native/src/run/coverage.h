/* Counts the objects that are protected, and those that are not. Takes no lock. */
#pragma once

#include "os/thread.h"
#include "schema/journal_layout.h"

/* False before start-up, and in a process that we only pass calls through. */
extern bool runtime_is_checking;

/* Allocations so far in this process, less those that threads have yet to report. */
extern _Atomic uint64_t allocation_serial;

/* Gives the calling thread a place in the journal to count in. */
void coverage_choose_stripe(void);

/* Returns the new object's serial number. */
uint64_t coverage_count_protected(void);
/* An object that was counted as protected could not be revoked. */
NOINLINE void coverage_count_lost(void);
/* A freed object was reopened after `age` later frees, while something may have pointed to it. */
void coverage_count_reopened(uint32_t age);
/* With --fast. `word` is JOURNAL_STRIPE_AT_ONCE or JOURNAL_STRIPE_QUEUED. */
void coverage_count_frees(enum journal_layout word, uint64_t amount);
/* Tells the journal what the calling thread has counted. */
NOINLINE void coverage_flush(void);

/* The allocations made so far. */
INLINE uint64_t allocations_so_far(void) {
    return atomic_load_explicit(&allocation_serial, memory_order_relaxed) + self.uncounted -
           self.serials_left;
}

/* With --fast: the number that the thread's next object gets, unless it needs a new block. */
INLINE uint64_t coverage_next_serial(void) {
    return self.block_end - self.serials_left + 1;
}

INLINE void coverage_count_unprotected(void) {
    enum {
        BATCH = 256
    };
    if (unlikely(++self.uncounted == BATCH))
        coverage_flush();
}
