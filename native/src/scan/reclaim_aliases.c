#include "scan/reclaim_aliases.h"

#include "heap/aliased/alias.h"
#include "heap/large/large.h"
#include "os/check.h"
#include "run/options.h"
#include "scan/concurrent_mark.h"
#include "scan/mark.h"
#include "scan/reclaim_mappings.h"

enum {
    /* Its record and its page-table entry. */
    DEAD_PAGE_BYTES = sizeof(struct record) + sizeof(uint64_t),
    MIN_DEAD_PAGES = 3 * MIB / DEAD_PAGE_BYTES,
    THREADED_FACTOR = 4,
    /* Reading this much takes about 2% of the time of one malloc and free, and dead pages then
     * stay within a quarter of the memory that is read. */
    SCAN_BYTES_PER_DEAD_PAGE = 128,
};

static size_t threshold = MIN_DEAD_PAGES, last_cost;

size_t reclaim_aliases_last_cost(void) {
    return last_cost;
}

/* With --fast, threads make dead pages so quickly that stopping them all would show. */
static size_t fewest_dead_pages(void) {
    return MIN_DEAD_PAGES * (options.fast && !__libc_single_threaded ? THREADED_FACTOR : 1);
}

void reclaim_aliases_now(void) {
    ASSERT_LOCKED();
    size_t cost = mark_and_sweep(&aliased_heap);
    alias_dead_pages = large_dead_bytes = 0;
    last_cost = cost ? cost : SIZE_MAX;
    if (cost) {
        views_recycle();
        threshold = greater(fewest_dead_pages(), cost / SCAN_BYTES_PER_DEAD_PAGE);
    } else {
        views_compress();
        threshold *= 2;
    }
}

void reclaim_aliases_if_due(void) {
    ASSERT_LOCKED();
    size_t due = options.reclaim_after ? options.reclaim_after : threshold;
    if (alias_dead_pages + large_dead_bytes / DEAD_PAGE_BYTES >= due &&
        !concurrent_mark_is_running())
        reclaim_aliases_now();
    mappings_make_room_if_short();
}
