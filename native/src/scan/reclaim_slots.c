#include "scan/reclaim_slots.h"

#include "heap/large/large.h"
#include "heap/plain/quarantine.h"
#include "os/check.h"
#include "run/options.h"
#include "scan/concurrent_mark.h"
#include "scan/mark.h"

#define MIN_QUARANTINE (2 * MIB)

enum {

    /* The quarantine may grow to this share of the live memory that a scan reads. */
    QUARANTINE_PERCENT = 70,
};

size_t quarantined_bytes;
static size_t threshold = MIN_QUARANTINE;

void reclaim_slots_if_due(void) {
    ASSERT_LOCKED();
    size_t due = options.reclaim_after ? options.reclaim_after * GRANULE : threshold;
    if (quarantined_bytes + large_dead_bytes < due || concurrent_mark_is_running())
        return;
    quarantine_return_idle_pages();
    size_t cost = mark_and_sweep(&plain_heap);
    quarantined_bytes = large_dead_bytes = 0;
    /* A larger quarantine must not justify itself. Watched pages are read whole. */
    size_t dead =
        concurrent_mark_read_pages() ? quarantine_swept.bytes : quarantine_swept.short_bytes;
    size_t live = cost - lesser(dead, cost);
    threshold = cost ? greater(MIN_QUARANTINE, live / 100 * QUARANTINE_PERCENT) : 2 * threshold;
}
