#include "scan/mark.h"

#include "base/bits.h"
#include "heap/poison.h"
#include "os/check.h"
#include "os/maps.h"
#include "os/sys.h"
#include "os/world.h"
#include "run/budget.h"
#include "run/journal.h"
#include "scan/concurrent_mark.h"
#include "scan/roots.h"

#include <string.h>

/* Measured against reading memory: a line of /proc/self/maps, and stopping a thread. */
#define MAPPING_COST (4 * KIB)
#define THREAD_COST (128 * KIB)

/* A heap's addresses, as far as there are marks for them. */
struct target {
    const struct heap *heap;
    uint8_t *marks;
    uintptr_t base;
    size_t size;
    unsigned shift;
};

static struct scan {
    struct target main, large;
    pointer_visitor *reached;
    size_t bytes_read, mapping_count;
} scan;

static struct target target_of(const struct heap *heap, enum region_id table) {
    return (struct target){heap, region_table(table), regions[heap->region].base, 0,
                           heap->mark_shift};
}

static void begin(const struct heap *heap, pointer_visitor *reached) {
    scan = (struct scan){target_of(heap, REGION_MARKS), target_of(&large_heap, REGION_LARGE_MARKS),
                         reached, 0, 0};
}

/* Takes in what the heap has grown by since the last call, unmarked. */
static bool extend(struct target *target, enum region_id table) {
    size_t size = regions[target->heap->region].used;
    size_t from = target->size >> target->shift, end = (size >> target->shift) + 1;
    if (!region_grow(table, end + sizeof(uint64_t)))
        return false;
    memset(target->marks + from, 0, end - from);
    target->size = size;
    return true;
}

static bool cover(void) {
    return extend(&scan.main, REGION_MARKS) && extend(&scan.large, REGION_LARGE_MARKS);
}

/* A word that points elsewhere marks a spare byte at the end, which saves a branch. */
INLINE void mark_word(const struct scan *now, uintptr_t word, bool by_caller) {
    uintptr_t address = untagged(word);
    /* Or following it later would blame the alias's next owner. */
    if (unlikely(address - POISON_BASE < POISON_LIMIT))
        address = poison_source(address);
    uintptr_t offset = address - now->main.base;
    if (!by_caller)
        now->main.marks[lesser(offset, now->main.size) >> now->main.shift] = 1;
    else if (offset < now->main.size)
        now->reached(address, now->main.marks);
    if (unlikely(address - now->large.base < now->large.size))
        now->large.marks[(address - now->large.base) >> now->large.shift] = 1;
}

INLINE void mark_run(const uintptr_t *word, const uintptr_t *end, bool by_caller) {
    enum {
        BLOCK = 16,
        /* The processor does not prefetch across pages by itself. */
        AHEAD = 256
    };
    const struct scan now = scan;
    /* Short runs follow each other closely. */
    __builtin_prefetch(word + AHEAD);
    __builtin_prefetch(end + AHEAD);
    while (end - word >= BLOCK) {
        size_t count = lesser(round_down(end - word, BLOCK), WORD_BITS);
        uint64_t candidates = 0;
        for (size_t i = 0; i < count; i += BLOCK) {
            __builtin_prefetch(word + i + AHEAD);
            __builtin_prefetch(word + i + AHEAD + BLOCK / 2);
            candidates |= match_addresses(word + i, ALIASES_BASE / TIB, TABLES_BASE / TIB) << i;
        }
        for (; candidates; candidates &= candidates - 1)
            mark_word(&now, word[__builtin_ctzll(candidates)], by_caller);
        word += count;
    }
    for (; word < end; word++)
        mark_word(&now, *word, by_caller);
}

static void mark_words(const uintptr_t *start, const uintptr_t *end, void *context) {
    (void)context;
    scan.bytes_read += (end - start) * sizeof *start;
    if (scan.reached)
        mark_run(start, end, true);
    else
        mark_run(start, end, false);
}

/* Not inlined, so that the callers' registers are saved on the stack before it is read. */
static NOINLINE bool mark(void) {
    ASSERT_SIGNALS_BLOCKED();
    __builtin_unwind_init();
    struct roots roots = {.visit = mark_words};
    if (!roots_visit(&roots))
        return false;
    heap_read_all(mark_words, NULL);
    scan.mapping_count = roots.mapping_count;
    budget_note_total((long)roots.mapping_count);
    return true;
}

size_t mark_all(const struct heap *heap, pointer_visitor *reached) {
    begin(heap, reached);
    return cover() && mark() ? scan.bytes_read : 0;
}

void mark_contents(const struct object *object) {
    heap_read(object, mark_words, NULL);
}

void mark_sweep(void) {
    ASSERT_WORLD_STOPPED();
    scan.main.heap->sweep(scan.main.marks);
    large_heap.sweep(scan.large.marks);
}

static void count_scan(uint64_t whole, uint64_t pause, bool was_concurrent) {
    journal_add(JOURNAL_WORD_SCANS, 1);
    journal_add(JOURNAL_WORD_SCAN_NS, whole);
    journal_add(JOURNAL_WORD_CONCURRENT_SCANS, was_concurrent);
    _Atomic uint64_t *longest = &journal_words[JOURNAL_WORD_LONGEST_PAUSE_NS];
    for (uint64_t seen = *longest; seen < pause;)
        if (atomic_compare_exchange_weak(longest, &seen, pause))
            break;
}

static size_t pause_and_sweep(bool was_concurrent) {
    if (!cover() || !world_stop())
        return 0;
    maps_skip_unwritten = was_concurrent;
    bool marked = mark();
    maps_skip_unwritten = false;
    size_t threads;
    world_threads(&threads);
    if (marked)
        mark_sweep();
    world_resume();
    return marked ? scan.bytes_read + scan.mapping_count * MAPPING_COST + threads * THREAD_COST : 0;
}

size_t mark_and_sweep(const struct heap *heap) {
    size_t last_bytes_read = scan.bytes_read ? scan.bytes_read : SIZE_MAX;
    begin(heap, NULL);

    /* A handler could move a pointer from where we have not looked to where we have. */
    signal_set mask = sys_signal_mask(SIG_SETMASK, ALL_SIGNALS & ~signal_bit(STOP_SIGNAL));
    uint64_t start = sys_monotonic_ns();
    bool was_concurrent = cover() && concurrent_mark(mark_words, last_bytes_read);
    uint64_t pause_start = sys_monotonic_ns();
    size_t cost = pause_and_sweep(was_concurrent);
    uint64_t pause = sys_monotonic_ns() - pause_start;
    concurrent_mark_end();
    if (cost)
        count_scan(sys_monotonic_ns() - start, pause, was_concurrent);
    else
        WARN_ONCE("freed addresses could not be reclaimed, so memory may grow: that needs "
                  "/proc, a free descriptor, and threads that do not block signal 33");
    sys_signal_mask(SIG_SETMASK, mask);
    return cost;
}
