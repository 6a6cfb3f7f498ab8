#include "heap/plain/quarantine.h"

#include "heap/plain/plain.h"
#include "os/memory.h"

#include <string.h>

struct quarantine_size quarantine_swept;

static void return_idle_pages(size_t index) {
    struct plain_span *span = plain_span_get(index);
    bool was_wanted = span->wanted;
    span->wanted = false;
    if (was_wanted || span->vacant_count * span->slot_size < PAGE ||
        span->vacant_count == span->returned_count)
        return;
    span->returned_count = span->vacant_count;
    /* Slots that were given up for a guard page would keep the pages on both sides of it. */
    static uint64_t unused[PLAIN_MAX_SLOTS / WORD_BITS];
    for (size_t first = 0; first < span->frontier; first += WORD_BITS)
        unused[first / WORD_BITS] =
            span->vacant[first / WORD_BITS] | plain_match(index, first, SLOT_GUARD, SLOT_GUARD);
    for (struct run run = {0}; bits_next_run(unused, span->frontier, &run);) {
        size_t start = round_up(run.start * span->slot_size, PAGE);
        size_t end = round_down(run.end * span->slot_size, PAGE);
        if (start < end)
            memory_discard(plain_span_address(index) + start, end - start);
    }
}

void quarantine_return_idle_pages(void) {
    for (size_t index = 0; index < plain_span_count; index++)
        return_idle_pages(index);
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

    for (size_t first = 0; first < span->frontier; first += WORD_BITS) {
        uint64_t waiting = plain_match(index, first, SLOT_QUARANTINED, SLOT_QUARANTINED);
        uint64_t released = 0;
        size_t bytes = __builtin_popcountll(waiting) * (size_t)span->slot_size;
        quarantine_swept.bytes += bytes;
        quarantine_swept.short_bytes += plain_has_short_slots(span) ? bytes : 0;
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
            plain_add_vacant(span, first, released);
    }
}

void quarantine_sweep(const uint8_t *marks) {
    quarantine_swept = (struct quarantine_size){0};
    for (size_t index = plain_span_count; index--;)
        sweep_span(index, marks + index * PLAIN_MAX_SLOTS);
}
