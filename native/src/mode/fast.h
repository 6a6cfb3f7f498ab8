/* --fast: an ordinary free is poisoned and queued, and revoked later with others of its view. All
 * else is as in the default mode.
 *
 * A view is closed as soon as its last object dies, which takes one call. Closing any other costs
 * far more, so that waits for a bound, or for the heap to run out of room. */
#pragma once

#include "heap/aliased/view.h"
#include "os/thread.h"
#include "trace/depot.h"

/* Called for each object in a view, once its record is closed. False leaves it to be revoked now.
 */
NOINLINE bool fast_defer(uintptr_t address, size_t size, stack_id release);

/* The thread has given up `view`, which may be NULL, and is about to take another for `size`. The
 * caller holds the runtime lock. */
void fast_between_views(struct view *view, size_t size);

extern __thread struct queue {
    /* The thread's bit among a view's `queuers`, or 0 while it has queued nothing. */
    uint64_t bit;
    /* Frees that the journal and the bounds have not heard of yet. */
    uint32_t objects, bytes;
} own_queue;

/* Whether the calling thread has frees that may still be open. */
INLINE bool fast_has_queue(void) {
    return own_queue.bit != 0;
}

/* These run with the thread marked busy. */

/* Closes what all threads have queued: now, or if the bound in time has passed. */
void fast_close_all(void);
void fast_close_overdue(void);
/* Closes what the calling thread has queued. */
void fast_close_queue(void);
