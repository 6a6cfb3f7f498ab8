#include "scan/mark.h"

#include "heap/large.h"
#include "os/journal.h"
#include "os/sys.h"
#include "os/world.h"
#include "scan/roots.h"

#include <string.h>

/* Measured against reading memory: a line of /proc/self/maps, and stopping a thread. */
#define MAPPING_COST (4 * KIB)
#define THREAD_COST (128 * KIB)

static struct {
    uintptr_t base;
    size_t size, bytes_read;
    unsigned shift;
} target;

static uint8_t *marks(void) {
    return region_table(REGION_MARKS);
}

/* Pointers and other words alternate unpredictably, so there is no branch on which it is: the
 * others mark a spare byte at the end. */
static void mark_words(const uintptr_t *word, const uintptr_t *end, void *context) {
    (void)context;
    uintptr_t base = target.base, large_base = regions[REGION_LARGE].base;
    size_t size = target.size, large_size = regions[REGION_LARGE].used;
    unsigned shift = target.shift;
    uint8_t *bytes = marks();
    target.bytes_read += (end - word) * sizeof *word;
    for (; word < end; word++) {
        uintptr_t address = untagged(*word);
        bytes[lesser(address - base, size) >> shift] = 1;
        if (unlikely(address - large_base < large_size)) {
            struct large *large = large_at(address);
            if (large)
                large->marked = true;
        }
    }
}

/* Not inlined, so that the callers' registers are saved on the stack before it is read. */
static __attribute__((noinline)) size_t mark(void) {
    __builtin_unwind_init();
    struct roots roots = {.visit = mark_words};
    if (!roots_visit(&roots))
        return 0;
    census_read_all(mark_words, NULL);
    size_t threads;
    world_threads(&threads);
    return target.bytes_read + roots.mapping_count * MAPPING_COST + threads * THREAD_COST;
}

static void count_scan(uint64_t pause) {
    journal_add(JOURNAL_WORD_SCANS, 1);
    journal_add(JOURNAL_WORD_SCAN_NS, pause);
    _Atomic uint64_t *longest = &journal_words[JOURNAL_WORD_LONGEST_PAUSE_NS];
    for (uint64_t seen = *longest; seen < pause;)
        if (atomic_compare_exchange_weak(longest, &seen, pause))
            break;
}

static void warn_once(void) {
    static bool warned;
    if (!warned)
        journal_warn(
            "freed addresses could not be reclaimed, so memory may grow: that needs /proc, "
            "a free descriptor, and threads that do not block signal 33");
    warned = true;
}

size_t mark_and_sweep(enum region_id heap, unsigned shift, void (*sweep)(const uint8_t *marks)) {
    target.base = regions[heap].base;
    target.size = regions[heap].used;
    target.shift = shift;
    target.bytes_read = 0;
    size_t mark_count = (target.size >> shift) + 1, cost = 0;

    /* A handler could move a pointer from where we have not looked to where we have. */
    signal_set mask = sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
    uint64_t start = sys_monotonic_ns();
    if (region_grow(REGION_MARKS, mark_count + sizeof(uint64_t)) && world_stop()) {
        memset(marks(), 0, mark_count);
        cost = mark();
        if (cost) {
            sweep(marks());
            large_sweep();
        }
        world_resume();
    }
    if (cost)
        count_scan(sys_monotonic_ns() - start);
    else
        warn_once();
    sys_signal_mask(SIG_SETMASK, mask);
    return cost;
}
