#include "heap/plain/plain.h"

#include "heap/plain/guards.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/sys.h"

/* A thread keeps about this much of each class. */
#define CACHE_BYTES (64 * KIB)
/* New slots are put to use in steps of this much, so that a small program stays small. */
#define FRONTIER_STEP (32 * KIB)

enum {
    MIN_CACHE_SLOTS = 4
};

__thread struct plain_cache *plain_caches;
size_t plain_span_count;

static struct plain_span *with_room[PLAIN_CLASSES];
static struct plain_span *newest[PLAIN_CLASSES];
/* Linked through the first slot of their first cache. */
static struct plain_cache *idle_caches;
static size_t cache_sets;
/* 0 while slots come in order. */
static uint64_t random_state;
static unsigned guards_in_100;

void plain_randomise(unsigned guard_percent) {
    random_state = sys_random() | 1;
    guards_in_100 = guard_percent;
}

static uint32_t random_below(uint32_t bound) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    random_state ^= random_state << 17;
    return (random_state >> 32) * bound >> 32;
}

static size_t slot_size_of(size_t size_class) {
    if (size_class < PLAIN_FINE_CLASSES)
        return (size_class + 1) * GRANULE;
    size_t coarse = size_class - PLAIN_FINE_CLASSES;
    size_t step = PLAIN_FINE_CLASSES * GRANULE / PLAIN_STEPS << coarse / PLAIN_STEPS;
    return (PLAIN_STEPS + 1 + coarse % PLAIN_STEPS) * step;
}

size_t plain_aligned_class(size_t size, size_t alignment) {
    size_t size_class = plain_class_of(size);
    while (slot_size_of(size_class) % alignment)
        size_class++;
    return size_class;
}

static size_t index_of(const struct plain_span *span) {
    return span - plain_span_get(0);
}

static struct plain_span *add_span(size_t size_class) {
    size_t count = plain_span_count + 1;
    if (!region_grow(REGION_PLAIN_SPANS, count * sizeof(struct plain_span)) ||
        !region_grow(REGION_PLAIN_STATES, count * PLAIN_MAX_SLOTS * sizeof(uint16_t)) ||
        region_map(plain_span_address(plain_span_count), PLAIN_SPAN_BYTES, PROT_READ_WRITE,
                   MAP_PRIVATE) < 0)
        return NULL;
    struct plain_span *span = plain_span_get(plain_span_count);
    span->size_class = size_class;
    span->slot_size = slot_size_of(size_class);
    span->slot_count = PLAIN_SPAN_BYTES / span->slot_size;
    span->reciprocal = TIB / span->slot_size + 1;
    regions[REGION_PLAIN].used = ++plain_span_count * PLAIN_SPAN_BYTES;
    return span;
}

void plain_add_vacant(struct plain_span *span, size_t first, uint64_t slots) {
    ASSERT_LOCKED();
    span->vacant[first / WORD_BITS] |= slots;
    span->vacant_count += slots & (slots - 1) ? __builtin_popcountll(slots) : 1;
    span->vacant_cursor = lesser(span->vacant_cursor, first);
    if (!span->listed) {
        span->listed = true;
        span->next_with_room = with_room[span->size_class];
        with_room[span->size_class] = span;
    }
}

static void vacate_one(struct plain_span *span, size_t number) {
    plain_add_vacant(span, round_down(number, WORD_BITS), (uint64_t)1 << number % WORD_BITS);
}

/* A slot of several pages is one draw, or nearly every such slot would be lost to a guard. */
static void scatter_guards(struct plain_span *span, size_t first, size_t end) {
    uintptr_t base = plain_span_address(index_of(span));
    size_t stride = greater(round_down(span->slot_size, PAGE), PAGE);
    for (size_t offset = round_up(first * span->slot_size, PAGE); offset < end * span->slot_size;
         offset += stride)
        if (random_below(100) < guards_in_100)
            plain_guard_page(base + offset);
}

/* One call is cheaper than a fault for each page. Slots longer than a page may never be filled. */
static void populate(struct plain_span *span, size_t first, size_t end) {
    uintptr_t base = plain_span_address(index_of(span));
    if (span->slot_size > PAGE || first * span->slot_size < 2 * FRONTIER_STEP)
        return;
    uintptr_t start = round_up(base + first * span->slot_size, PAGE);
    memory_populate(start, base + end * span->slot_size - start);
}

static bool advance_frontier(size_t size_class) {
    struct plain_span *span = newest[size_class];
    if (!span || span->frontier == span->slot_count)
        span = newest[size_class] = add_span(size_class);
    if (!span)
        return false;
    size_t first = span->frontier;
    size_t end = lesser(first + greater(FRONTIER_STEP / span->slot_size, 2), span->slot_count);
    span->frontier = end;
    populate(span, first, end);
    if (guards_in_100)
        scatter_guards(span, first, end);
    for (size_t number = first; number < end; number++)
        if (plain_states(index_of(span))[number] != SLOT_GUARD)
            vacate_one(span, number);
    return true;
}

/* The cache is a stack, so fill it from the top to hand out rising addresses. */
static void take_vacant(struct plain_span *span, struct plain_cache *cache) {
    size_t count = lesser(span->vacant_count, cache->limit / 2);
    uintptr_t base = plain_span_address(index_of(span));
    size_t word = span->vacant_cursor / WORD_BITS;
    for (size_t left = count; left; left--) {
        while (!span->vacant[word])
            word++;
        size_t number = word * WORD_BITS + __builtin_ctzll(span->vacant[word]);
        span->vacant[word] &= span->vacant[word] - 1;
        cache->slots[left - 1] = base + number * span->slot_size;
        __builtin_prefetch((const void *)cache->slots[left - 1], 1);
    }
    cache->count = count;
    span->wanted = true;
    span->vacant_cursor = word * WORD_BITS;
    span->vacant_count -= count;
    if (!span->vacant_count) {
        span->listed = false;
        with_room[span->size_class] = span->next_with_room;
    }
}

static void shuffle(struct plain_cache *cache) {
    for (uint32_t count = cache->count; count > 1; count--) {
        uintptr_t *chosen = &cache->slots[random_below(count)], last = cache->slots[count - 1];
        cache->slots[count - 1] = *chosen;
        *chosen = last;
    }
}

static bool take_caches(void) {
    size_t bytes = PLAIN_CLASSES * sizeof(struct plain_cache);
    if (idle_caches) {
        plain_caches = idle_caches;
        idle_caches = (struct plain_cache *)idle_caches->slots[0];
    } else if (region_grow(REGION_PLAIN_CACHES, (cache_sets + 1) * bytes)) {
        plain_caches = (void *)((char *)region_table(REGION_PLAIN_CACHES) + cache_sets++ * bytes);
    }
    return plain_caches != NULL;
}

/* The limit is set at first use, so that the caches of other classes are never touched. */
static struct plain_cache *cache_of(size_t size_class) {
    if (!plain_caches && !take_caches())
        return NULL;
    struct plain_cache *cache = &plain_caches[size_class];
    if (!cache->limit)
        cache->limit = lesser(greater(CACHE_BYTES / slot_size_of(size_class), MIN_CACHE_SLOTS),
                              PLAIN_CACHE_SLOTS);
    return cache;
}

bool plain_refill(size_t size_class) {
    runtime_lock();
    struct plain_cache *cache = cache_of(size_class);
    while (cache && !with_room[size_class] && advance_frontier(size_class))
        continue;
    bool filled = cache && with_room[size_class];
    if (filled)
        take_vacant(with_room[size_class], cache);
    if (filled && random_state)
        shuffle(cache);
    runtime_unlock();
    return filled;
}

static void vacate_slot(uintptr_t address) {
    struct slot slot = plain_slot_at(address);
    vacate_one((struct plain_span *)slot.span, slot.state - plain_states(index_of(slot.span)));
}

static void drain(struct plain_cache *cache, size_t kept) {
    while (cache->count > kept)
        vacate_slot(cache->slots[--cache->count]);
}

void plain_give_back_slowly(uintptr_t slot, size_t size_class) {
    runtime_lock();
    struct plain_cache *cache = cache_of(size_class);
    if (cache)
        drain(cache, cache->limit / 2);
    vacate_slot(slot);
    runtime_unlock();
}

void plain_thread_exit(void) {
    if (!plain_caches)
        return;
    runtime_lock();
    for (size_t size_class = 0; size_class < PLAIN_CLASSES; size_class++)
        drain(&plain_caches[size_class], 0);
    plain_caches->slots[0] = (uintptr_t)idle_caches;
    idle_caches = plain_caches;
    plain_caches = NULL;
    runtime_unlock();
}
