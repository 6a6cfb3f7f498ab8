#include "mode/survive/upkeep.h"

#include "heap/sparse/place.h"
#include "mode/survive/compact.h"
#include "mode/survive/damage.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/sys.h"
#include "os/thread.h"
#include "os/world.h"
#include "run/options.h"
#include "scan/concurrent_mark.h"
#include "scan/reclaim_cells.h"

enum {
    CALLS_PER_LOOK = 128,
    /* Of CPU time, in which about a thousand pages can become hot. */
    TICK_NS = 2 * 1000 * 1000,
};

static const char NOTICED[] = "compaction";

static void tend(bool reclaims) {
    /* The child of a vfork cannot stop its parent's threads. */
    if (!process_owns_memory())
        return;
    /* The marker is in use by a scan of the objects that lie packed. */
    reclaims &= !concurrent_mark_is_running();
    signal_set mask = sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
    bool reclaimed = false;
    if (world_stop()) {
        compact_survey(NOTICED);
        compact_hot_cells();
        reclaimed = reclaims && reclaim_unreachable_cells();
        world_resume();
    } else {
        damage_check_freed(NOTICED);
        compact_put_off();
    }
    if (reclaims && !reclaimed)
        reclaim_oldest_cells();
    sys_signal_mask(SIG_SETMASK, mask);
}

/* A program can make every object hot without calling us once. */
static void on_tick(void) {
    if (self.phase != THREAD_READY || !runtime_try_lock())
        return;
    if (compact_is_due())
        tend(false);
    runtime_unlock();
}

void upkeep_if_due(void) {
    ASSERT_LOCKED();
    static unsigned calls;
    static long ticking_pid;
    if (unlikely(reclaim_cells_is_due()))
        tend(true);
    else if (unlikely(++calls % CALLS_PER_LOOK == 0) && compact_is_due())
        tend(false);
    /* A forked child has no timer. */
    if (unlikely(ticking_pid != process.pid) && place_small_count > 2 * options.hot_pages &&
        process_owns_memory()) {
        ticking_pid = process.pid;
        world_tick(on_tick, TICK_NS);
    }
}

void upkeep_reclaim_now(void) {
    tend(true);
}

void upkeep_at_exit(void) {
    compact_survey("exit");
    for (struct cell *cell = cell_next(NULL); cell; cell = cell_next(cell))
        if (!cell_tract(cell)->store && cell->state >= CELL_LIVE &&
            sys_readable(cell_object(cell)) && sys_readable(cell_object(cell) + cell->size))
            damage_check_canaries(cell, "exit", (struct call){0});
}
