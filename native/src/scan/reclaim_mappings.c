#include "scan/reclaim_mappings.h"

#include "backend/borders.h"
#include "heap/aliased/reopening.h"
#include "os/check.h"
#include "os/maps.h"
#include "os/memory.h"
#include "os/thread.h"
#include "run/budget.h"
#include "scan/concurrent_mark.h"
#include "scan/reclaim_aliases.h"

enum {
    /* Reading this much takes about as long as one free. */
    SCAN_BYTES_PER_FREE = 32 * 1024,
    /* Scans that win little come up to this many times less often. */
    MAX_RELUCTANCE = 8,
    /* The kernel may refuse what the budget allowed, which lowers the budget. */
    ATTEMPTS = 3,
    /* Counting the program's mappings can take as long as 10,000 frees. */
    REFUSALS_PER_COUNT = 256,
    /* Trying whether the limit is near takes four system calls. */
    FREES_PER_TRY = 128,
};

static uint32_t last_scan_at, last_forgetting_at, reluctance = 1;

static bool scan_would_pay(void) {
    return !backend->poison && !concurrent_mark_is_running() &&
           (borders_clock - last_scan_at) / reluctance >=
               reclaim_aliases_last_cost() / SCAN_BYTES_PER_FREE;
}

static void make_room(void) {
    ASSERT_LOCKED();
    views_compress();
    reopening_merge_runs();
    long enough = budget_for_borders() / 4;
    if (budget_left() >= enough)
        return;
    if (scan_would_pay()) {
        long left = budget_left();
        last_scan_at = borders_clock;
        reclaim_aliases_now();
        reopening_take_cleared();
        reluctance = budget_left() - left < enough / 8 ? lesser(2 * reluctance, MAX_RELUCTANCE) : 1;
    }
    reopening_take_oldest(enough - budget_left(), BUDGET_NEWEST_FREES);
    /* The program has taken what the newest frees were to have. */
    if (budget_left() <= enough / 4)
        reopening_take_oldest(enough - budget_left(), 1);
}

/* Dead objects that are pointed to keep their pages from new ones, so views multiply. */
static void forget_older_half(void) {
    static long room_then;
    if (backend->poison || concurrent_mark_is_running() || budget_for_borders() == room_then)
        return;
    room_then = budget_for_borders();
    if (!reopening_could_forget())
        return;
    reopening_forget_from(greater((borders_clock - last_forgetting_at) / 2, BUDGET_NEWEST_FREES));
    last_forgetting_at = borders_clock;
    reclaim_aliases_now();
    reopening_forget_from(0);
    room_then = budget_for_borders();
}

static void count_one(const struct mapping *mapping, void *count) {
    (void)mapping;
    ++*(long *)count;
}

static bool is_at_the_limit(void) {
    enum {
        PAGES = 5
    };
    uintptr_t trial = (uintptr_t)memory_map(PAGES * PAGE);
    bool can_split = trial && memory_protect(trial + PAGE, PAGE, PROT_NONE) &&
                     memory_protect(trial + 3 * PAGE, PAGE, PROT_NONE);
    if (trial)
        memory_unmap(trial, PAGES * PAGE);
    return !can_split;
}

static void count_mappings(void) {
    long count = 0;
    if (maps_each(count_one, &count))
        budget_note_total(count);
}

/* Without new aliases no scan comes, to see that the program has given mappings back. */
static void count_mappings_now_and_then(void) {
    static unsigned refusals;
    if (++refusals % REFUSALS_PER_COUNT == 0)
        count_mappings();
}

/* The program may have taken the mappings that the next view is to have. */
static void count_mappings_at_the_limit(void) {
    static uint32_t last_try_at;
    if (borders_clock - last_try_at < FREES_PER_TRY)
        return;
    last_try_at = borders_clock;
    if (is_at_the_limit())
        count_mappings();
}

void mappings_make_room_if_short(void) {
    if (!budget_allow_growth())
        count_mappings_now_and_then();
    if (!backend->has_borders)
        return;
    count_mappings_at_the_limit();
    if (budget_growth_is_scarce())
        forget_older_half();
    if (budget_is_short() && budget_has_borders())
        make_room();
}

bool mappings_revoke_anyway(uintptr_t address, size_t pages) {
    if (!backend->has_borders)
        return false;
    struct view_memory *view = &view_at(address)->memory;
    bool revoked = false;
    runtime_lock();
    for (int attempt = 0; attempt < ATTEMPTS && !revoked; attempt++) {
        if (budget_is_short() && budget_has_borders())
            make_room();
        /* The page counts as dead already, so its view may be gone by now. */
        revoked = !view_is_mapped(view_at(address)) ||
                  (budget_for_borders() > 0 && borders_close(view, page_in_view(address), pages));
    }
    runtime_unlock();
    if (!revoked)
        budget_warn(budget_is_short() ? LIMIT_MAPPINGS : LIMIT_REVOCATION);
    return revoked;
}

bool mappings_yield_to_program(void) {
    /* A handler may have interrupted us. */
    if (!budget_has_borders() || self.phase != THREAD_READY || runtime_lock_is_held() ||
        !is_at_the_limit())
        return false;
    self.phase = THREAD_BUSY;
    runtime_lock();
    budget_note_limit_reached();
    long left = budget_left();
    make_room();
    bool yielded = budget_left() > left;
    runtime_unlock();
    self.phase = THREAD_READY;
    return yielded;
}
