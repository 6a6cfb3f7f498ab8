#include "scan/release_slots.h"

#include "heap/large.h"
#include "heap/plain.h"
#include "os/options.h"
#include "os/sys.h"
#include "scan/head_start.h"
#include "scan/mark.h"

#include <string.h>

#define MIN_QUARANTINE (2 * MIB)

enum {
    GRANULE_SHIFT = 4,
    /* The quarantine may grow to this share of the live memory that a scan reads. */
    QUARANTINE_PERCENT = 70,
};

size_t quarantined_bytes;
static size_t threshold = MIN_QUARANTINE;
/* What the scan read of slots that are not live. A larger quarantine must not justify itself. */
static size_t dead_bytes_read;

/* A span that no one has taken from for a whole cycle gives its free pages back. */
static void return_idle_pages(size_t index) {
    struct plain_span *span = plain_span_get(index);
    bool was_wanted = span->wanted;
    span->wanted = false;
    if (was_wanted || span->pooled_count * span->slot_size < PAGE ||
        span->pooled_count == span->returned_count)
        return;
    span->returned_count = span->pooled_count;
    /* Slots that were given up for a guard page would keep the pages on both sides of it. */
    static uint64_t unused[PLAIN_MAX_SLOTS / WORD_BITS];
    for (size_t first = 0; first < span->frontier; first += WORD_BITS)
        unused[first / WORD_BITS] =
            span->pooled[first / WORD_BITS] | plain_match(index, first, SLOT_GUARD, SLOT_GUARD);
    for (struct run run = {0}; bits_next_run(unused, span->frontier, &run);) {
        size_t start = round_up(run.start * span->slot_size, PAGE);
        size_t end = round_down(run.end * span->slot_size, PAGE);
        if (start < end)
            sys(SYS_madvise, plain_span_address(index) + start, end - start, MADV_DONTNEED);
    }
}

INLINE bool is_marked(const uint8_t *marks, size_t granules) {
    if (granules > sizeof(uint64_t))
        return memchr(marks, 1, granules) != NULL;
    uint64_t word;
    memcpy(&word, marks, sizeof word);
    return word << 8 * (sizeof word - granules) != 0;
}

/* What it points to may be about to be released. A page that the program protected is left. */
static void wipe(size_t index, size_t number) {
    const struct plain_span *span = plain_span_get(index);
    if (!span->tampered)
        memset((char *)plain_span_address(index) + number * span->slot_size, 0, span->slot_size);
}

static void sweep_span(size_t index, const uint8_t *marks) {
    struct plain_span *span = plain_span_get(index);
    size_t granules = span->slot_size / GRANULE;
    bool was_read = plain_has_short_slots(span) || head_start_is_watching();
    for (size_t first = 0; first < span->frontier; first += WORD_BITS) {
        uint64_t waiting = plain_match(index, first, SLOT_QUARANTINED, SLOT_QUARANTINED);
        uint64_t released = 0;
        dead_bytes_read += was_read ? __builtin_popcountll(waiting) * (size_t)span->slot_size : 0;
        for (; waiting; waiting &= waiting - 1) {
            size_t number = first + __builtin_ctzll(waiting);
            if (is_marked(marks + number * granules, granules)) {
                wipe(index, number);
                continue;
            }
            atomic_store_explicit(&plain_states(index)[number], SLOT_FREED, memory_order_relaxed);
            released |= waiting & -waiting;
        }
        if (released)
            plain_pool(span, first, released);
    }
}

static void sweep(const uint8_t *marks) {
    dead_bytes_read = 0;
    for (size_t index = plain_span_count; index--;)
        sweep_span(index, marks + index * PLAIN_MAX_SLOTS);
}

void release_slots_if_due(void) {
    size_t due = options.reclaim_after ? options.reclaim_after * GRANULE : threshold;
    if (quarantined_bytes + large_dead_bytes < due || head_start_is_running())
        return;
    for (size_t index = 0; index < plain_span_count; index++)
        return_idle_pages(index);
    size_t cost = mark_and_sweep(REGION_PLAIN, GRANULE_SHIFT, sweep);
    quarantined_bytes = large_dead_bytes = 0;
    size_t live = cost - lesser(dead_bytes_read, cost);
    threshold = cost ? greater(MIN_QUARANTINE, live / 100 * QUARANTINE_PERCENT) : 2 * threshold;
}
