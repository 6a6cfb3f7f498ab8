/* --fast: an ordinary free is poisoned and queued, and revoked later with others of its view. All
 * else is as in the default mode.
 *
 * Each thread has a queue of its last frees, and closes the view of the oldest when that is full.
 */
#pragma once

#include "os/thread.h"
#include "trace/depot.h"

/* Called for each object in a view, once its record is closed. False leaves it to be revoked now.
 */
NOINLINE bool fast_defer(uintptr_t address, size_t size, stack_id release);

extern __thread struct queue {
    struct queued *ring;
    uint32_t oldest, next, bytes;
    /* Frees that the journal has not heard of yet. */
    uint32_t uncounted;
} own_queue;

/* Whether the calling thread has frees that may still be open. */
INLINE bool fast_has_queue(void) {
    return own_queue.oldest != own_queue.next;
}

/* These run with the thread marked busy. */

/* Closes what all threads have queued: now, or if the bound in time has passed. */
void fast_close_all(void);
void fast_close_overdue(void);
/* Closes the calling thread's queue. */
void fast_close_queue(void);
/* The same, and gives the queue up. */
void fast_thread_exit(void);
