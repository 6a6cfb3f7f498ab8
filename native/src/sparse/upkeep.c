#include "sparse/upkeep.h"

#include "os/lock.h"
#include "os/options.h"
#include "os/process.h"
#include "os/sys.h"
#include "os/thread.h"
#include "os/world.h"
#include "sparse/compact.h"
#include "sparse/damage.h"
#include "sparse/place.h"
#include "sparse/recycle.h"

enum {
    CALLS_PER_LOOK = 128,
    /* Of CPU time, in which about a thousand pages can become hot. */
    TICK_NS = 2 * 1000 * 1000,
};

static const char NOTICED[] = "compaction";

static void tend(bool recycles) {
    /* The child of a vfork cannot stop its parent's threads. */
    if (!process_owns_memory())
        return;
    signal_set mask = sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
    bool recycled = false;
    if (world_stop()) {
        compact_survey(NOTICED);
        compact_hot_cells();
        recycled = recycles && recycle_unreachable();
        world_resume();
    } else {
        damage_check_freed(NOTICED);
        compact_put_off();
    }
    if (recycles && !recycled)
        recycle_oldest();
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
    static unsigned calls;
    static long ticking_pid;
    if (unlikely(recycle_is_due()))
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

void upkeep_recycle_now(void) {
    tend(true);
}

void upkeep_at_exit(void) {
    compact_survey("exit");
    for (struct cell *cell = cell_next(NULL); cell; cell = cell_next(cell))
        if (!cell_tract(cell)->store && cell->state >= CELL_LIVE &&
            sys_readable(cell_object(cell)) && sys_readable(cell_object(cell) + cell->size))
            damage_check_canaries(cell, "exit", (struct call){0});
}
