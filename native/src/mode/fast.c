#include "mode/fast.h"

#include "finding/stale.h"
#include "heap/aliased/batch.h"
#include "heap/free_paths.h"
#include "mode/lifetimes.h"
#include "mode/mode.h"
#include "mode/protected.h"
#include "os/sys.h"
#include "run/coverage.h"
#include "scan/reclaim_mappings.h"

enum {
    COUNT_BATCH = 256
};

struct queued {
    /* Its number among the aliases, which is no pointer for a scan. */
    uint32_t page;
    uint32_t bytes;
};

#define RING_BYTES (JOURNAL_QUEUE_OBJECTS * sizeof(struct queued))

_Static_assert((JOURNAL_QUEUE_OBJECTS & (JOURNAL_QUEUE_OBJECTS - 1)) == 0, "positions wrap round");
_Static_assert(ALIASES_LIMIT / PAGE <= UINT32_MAX, "a page's number fits");

__thread struct queue own_queue;
_Atomic int8_t lifetime_scores[LIFETIME_SCORES];

/* Linked through their first word. */
static void **idle_rings;
static size_t ring_count;
static _Atomic uint64_t deadline_ms;

static SLOW_PATH bool take_ring(void) {
    runtime_lock();
    if (idle_rings) {
        own_queue.ring = (struct queued *)idle_rings;
        idle_rings = *idle_rings;
    } else if (region_grow(REGION_QUEUES, (ring_count + 1) * RING_BYTES)) {
        own_queue.ring = (void *)((char *)region_table(REGION_QUEUES) + ring_count++ * RING_BYTES);
    }
    runtime_unlock();
    return own_queue.ring != NULL;
}

static void count_queued(void) {
    coverage_count_frees(JOURNAL_STRIPE_QUEUED, own_queue.uncounted);
    own_queue.uncounted = 0;
}

static NOINLINE void close_view(struct view *view) {
    runtime_lock();
    mappings_make_room_if_short();
    batch_close(view, stale_report_write);
    runtime_unlock();
}

/* Most have been closed already, with an older one of their view. */
INLINE void close_oldest(void) {
    struct queued oldest = own_queue.ring[own_queue.oldest++ % JOURNAL_QUEUE_OBJECTS];
    uintptr_t address = ALIASES_BASE + oldest.page * PAGE;
    own_queue.bytes -= oldest.bytes;
    if (unlikely(batch_holds(address)))
        close_view(view_at(address));
}

SLOW_PATH void fast_close_all(void) {
    deadline_ms = sys_coarse_ms() + JOURNAL_QUEUE_MILLISECONDS;
    for (size_t index = 0; index < view_count; index++)
        if (batch_is_waiting(view_get(index)))
            close_view(view_get(index));
    count_queued();
}

void fast_close_overdue(void) {
    if (unlikely(sys_coarse_ms() >= atomic_load_explicit(&deadline_ms, memory_order_relaxed)))
        fast_close_all();
}

FLAT bool fast_defer(uintptr_t address, size_t size, stack_id release) {
    fast_close_overdue();
    struct moment birth = moment_unpack(record_at(address)->allocated, 0);
    lifetime_learn(birth);
    if (unlikely(!batch_can_take(address) || !free_path_is_ordinary(birth.stack, release) ||
                 (!own_queue.ring && !take_ring()))) {
        coverage_count_frees(JOURNAL_STRIPE_AT_ONCE, 1);
        return false;
    }
    while (own_queue.next - own_queue.oldest == JOURNAL_QUEUE_OBJECTS ||
           own_queue.bytes + size > JOURNAL_QUEUE_BYTES)
        close_oldest();
    batch_add(address, size);
    own_queue.ring[own_queue.next++ % JOURNAL_QUEUE_OBJECTS] =
        (struct queued){(address - ALIASES_BASE) / PAGE, size};
    own_queue.bytes += size;
    if (unlikely(++own_queue.uncounted == COUNT_BATCH))
        count_queued();
    return true;
}

void fast_close_queue(void) {
    while (fast_has_queue())
        close_oldest();
    /* A thread that often waits then touches little of its ring. */
    own_queue.oldest = own_queue.next = 0;
    count_queued();
}

void fast_thread_exit(void) {
    if (!own_queue.ring)
        return;
    fast_close_queue();
    runtime_lock();
    *(void **)own_queue.ring = idle_rings;
    idle_rings = (void **)own_queue.ring;
    own_queue.ring = NULL;
    runtime_unlock();
}

static bool start(void) {
    regions[REGION_POISON].used = POISON_LIMIT;
    return true;
}

/* The thread may be anywhere in the allocator, so no room is made. */
static void finish(void) {
    for (size_t index = 0; index < view_count; index++)
        batch_close(view_get(index), stale_report_write);
    count_queued();
}

const struct mode fast_mode = {
    .start = start,
    .allocate = protected_allocate,
    .release = protected_release,
    .resize = protected_resize,
    .size_of = mode_size_of,
    .finish = finish,
};
