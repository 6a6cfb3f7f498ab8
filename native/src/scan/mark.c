#include "scan/mark.h"

#include "heap/large.h"
#include "os/bits.h"
#include "os/journal.h"
#include "os/maps.h"
#include "os/sys.h"
#include "os/world.h"
#include "scan/head_start.h"
#include "scan/roots.h"

#include <emmintrin.h>
#include <string.h>

/* Measured against reading memory: a line of /proc/self/maps, and stopping a thread. */
#define MAPPING_COST (4 * KIB)
#define THREAD_COST (128 * KIB)

static struct target {
    struct region large;
    uintptr_t base;
    size_t size, bytes_read;
    unsigned shift;
} target;

static uint8_t *marks(void) {
    return region_table(REGION_MARKS);
}

/* Which of 16 words have bits 40 to 47 like an address in one of our heaps. Most words do not, and
 * this sorts them out several times faster than a comparison of each. */
INLINE uint64_t likely_pointers(const uintptr_t *words) {
    __m128i quads[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(quads); i++) {
        __m128 high_halves = _mm_shuffle_ps(_mm_loadu_ps((const float *)(words + 4 * i)),
                                            _mm_loadu_ps((const float *)(words + 4 * i + 2)),
                                            _MM_SHUFFLE(3, 1, 3, 1));
        quads[i] = _mm_srli_epi32(_mm_slli_epi32(_mm_castps_si128(high_halves), 16), 24);
    }
    __m128i bytes =
        _mm_packus_epi16(_mm_packs_epi32(quads[0], quads[1]), _mm_packs_epi32(quads[2], quads[3]));
    __m128i above = _mm_cmpgt_epi8(bytes, _mm_set1_epi8(ALIASES_BASE / TIB - 1));
    __m128i below = _mm_cmplt_epi8(bytes, _mm_set1_epi8(TABLES_BASE / TIB));
    return (uint64_t)_mm_movemask_epi8(_mm_and_si128(above, below));
}

/* A word that points elsewhere marks a spare byte at the end, which saves a branch. */
INLINE void mark_word(const struct target *heap, uintptr_t word) {
    uintptr_t address = untagged(word);
    marks()[lesser(address - heap->base, heap->size) >> heap->shift] = 1;
    if (unlikely(address - heap->large.base < heap->large.used)) {
        struct large *large = large_at(address);
        if (large)
            large->marked = true;
    }
}

static void mark_words(const uintptr_t *word, const uintptr_t *end, void *context) {
    enum {
        BLOCK = 16,
        /* The processor does not prefetch across pages by itself. */
        AHEAD = 256
    };
    (void)context;
    target.bytes_read += (end - word) * sizeof *word;
    const struct target heap = target;
    /* Short runs follow each other closely. */
    __builtin_prefetch(word + AHEAD);
    __builtin_prefetch(end + AHEAD);
    while (end - word >= BLOCK) {
        size_t count = lesser(round_down(end - word, BLOCK), WORD_BITS);
        uint64_t candidates = 0;
        for (size_t i = 0; i < count; i += BLOCK) {
            __builtin_prefetch(word + i + AHEAD);
            __builtin_prefetch(word + i + AHEAD + BLOCK / 2);
            candidates |= likely_pointers(word + i) << i;
        }
        for (; candidates; candidates &= candidates - 1)
            mark_word(&heap, word[__builtin_ctzll(candidates)]);
        word += count;
    }
    for (; word < end; word++)
        mark_word(&heap, *word);
}

/* Not inlined, so that the callers' registers are saved on the stack before it is read. */
static NOINLINE size_t mark(void) {
    __builtin_unwind_init();
    struct roots roots = {.visit = mark_words};
    if (!roots_visit(&roots))
        return 0;
    census_read_all(mark_words, NULL);
    size_t threads;
    world_threads(&threads);
    return target.bytes_read + roots.mapping_count * MAPPING_COST + threads * THREAD_COST;
}

static void count_scan(uint64_t whole, uint64_t pause, bool had_head_start) {
    journal_add(JOURNAL_WORD_SCANS, 1);
    journal_add(JOURNAL_WORD_SCAN_NS, whole);
    journal_add(JOURNAL_WORD_CONCURRENT_SCANS, had_head_start);
    _Atomic uint64_t *longest = &journal_words[JOURNAL_WORD_LONGEST_PAUSE_NS];
    for (uint64_t seen = *longest; seen < pause;)
        if (atomic_compare_exchange_weak(longest, &seen, pause))
            break;
}

/* Takes in what the heap has grown by since the last call, unmarked. */
static bool cover(enum region_id heap) {
    size_t from = target.size >> target.shift, end = (regions[heap].used >> target.shift) + 1;
    if (!region_grow(REGION_MARKS, end + sizeof(uint64_t)))
        return false;
    memset(marks() + from, 0, end - from);
    target.size = regions[heap].used;
    target.large = regions[REGION_LARGE];
    return true;
}

static size_t pause_and_sweep(enum region_id heap, bool had_head_start, sweeper *sweep) {
    if (!cover(heap) || !world_stop())
        return 0;
    maps_skip_unwritten = had_head_start;
    size_t cost = mark();
    maps_skip_unwritten = false;
    if (cost) {
        sweep(marks());
        large_sweep();
    }
    world_resume();
    return cost;
}

size_t mark_and_sweep(enum region_id heap, unsigned shift, sweeper *sweep) {
    size_t last_bytes_read = target.bytes_read ? target.bytes_read : SIZE_MAX;
    target = (struct target){.base = regions[heap].base, .shift = shift};

    /* A handler could move a pointer from where we have not looked to where we have. */
    signal_set mask = sys_signal_mask(SIG_SETMASK, ALL_SIGNALS & ~signal_bit(STOP_SIGNAL));
    uint64_t start = sys_monotonic_ns();
    bool had_head_start = cover(heap) && head_start_take(mark_words, last_bytes_read);
    uint64_t pause_start = sys_monotonic_ns();
    size_t cost = pause_and_sweep(heap, had_head_start, sweep);
    uint64_t pause = sys_monotonic_ns() - pause_start;
    head_start_end();
    if (cost)
        count_scan(sys_monotonic_ns() - start, pause, had_head_start);
    else
        WARN_ONCE("freed addresses could not be reclaimed, so memory may grow: that needs "
                  "/proc, a free descriptor, and threads that do not block signal 33");
    sys_signal_mask(SIG_SETMASK, mask);
    return cost;
}
