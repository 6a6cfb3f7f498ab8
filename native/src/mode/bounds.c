/* --bounds: objects get a guard for as long as the budget of memory and mappings allows. Near its
 * end, those of the sites that have allocated least come first. */
#include "heap/aliased/guarded.h"
#include "heap/heap.h"
#include "heap/large/large.h"
#include "mode/large_object.h"
#include "mode/mode.h"
#include "mode/protected.h"
#include "os/free_memory.h"
#include "os/lock.h"
#include "run/budget.h"
#include "run/journal.h"
#include "run/options.h"

#include <string.h>

enum {
    /* Guards take at most a third of what they leave free: a quarter of what there was. The rest is
     * for the program to grow, and for the copies that fork makes. */
    FREE_MEMORY_SHARE = 3,
    /* The same for mappings and address space, which use-after-free detection needs more. */
    MAPPINGS_SHARE = 3,
    /* From this share of the budget on, a site's quota halves with every two more per cent. */
    CHOOSY_PERCENT = 75,
    SMALLEST_QUOTA = 4,
    /* The budget is looked at again after this many objects have gone without a guard. */
    REVIEW_INTERVAL = 4096,
    TALLIES_LOG2 = 16,
};

/* If /proc does not say. */
#define FALLBACK_BUDGET (64 * MIB)

/* A site is a whole allocating stack. It gets guards while it has made fewer objects than this. */
static _Atomic uint32_t quota = UINT32_MAX;

static bool start(void) {
    heap_guard_side = strcmp(options.bounds, "after") == 0 ? GUARD_AFTER : GUARD_BEFORE;
    return region_grow(REGION_SAMPLING, sizeof(uint32_t) << TALLIES_LOG2);
}

/* Other processes take memory too, so we ask again as we grow. */
static size_t memory_budget(size_t used) {
    static size_t budget = FALLBACK_BUDGET, asked_at = SIZE_MAX;
    if (options.bounds_memory)
        return options.bounds_memory * MIB;
    if (used != asked_at) {
        size_t left = free_memory();
        budget = left ? left / FREE_MEMORY_SHARE + 1 : budget;
        asked_at = used;
    }
    return budget;
}

/* Sets the quota by how much of the budget is used, and says whether any is left. */
static bool review(void) {
    size_t used = guarded_bytes();
    size_t percent = greater(used * 100 / memory_budget(used),
                             budget_percent_used(view_mapped_bytes()) * MAPPINGS_SHARE);
    quota = percent < CHOOSY_PERCENT ? UINT32_MAX
                                     : (uint32_t)SMALLEST_QUOTA << (100 - lesser(percent, 100)) / 2;
    return percent < 100;
}

static SLOW_PATH void count_unguarded(void) {
    static __thread unsigned since_review;
    journal_add(JOURNAL_WORD_UNGUARDED, 1);
    if (++since_review % REVIEW_INTERVAL)
        return;
    runtime_lock();
    review();
    runtime_unlock();
}

/* Threads race on a tally without harm, and sites that share one seem a little more common. */
static bool is_within_quota(stack_id stack) {
    uint32_t *tally =
        (uint32_t *)region_table(REGION_SAMPLING) + (hash_mix(0, stack) >> (64 - TALLIES_LOG2));
    *tally += *tally < UINT32_MAX - 1;
    return *tally <= quota;
}

static void *allocate(size_t size, size_t alignment, struct call call) {
    stack_id stack = stack_of_call(call);
    bool needs_budget = size && !is_large(size, alignment);
    void *object = needs_budget && is_within_quota(stack)
                       ? protected_allocate_guarded(size, alignment, stack, review)
                       : NULL;
    if (likely(object))
        return object;
    object = protected_allocate_unguarded(size, alignment, call, stack);
    const struct large *large = large_at((uintptr_t)object);
    if (object &&
        (large ? large->padded : size || !region_holds(REGION_ALIASES, (uintptr_t)object)))
        count_unguarded();
    return object;
}

/* Moving the pages of a large object would leave its end away from the guard. */
static void *resize(uintptr_t address, size_t size, struct call call) {
    if (heap_guard_side == GUARD_BEFORE && large_object_can_resize(address, size))
        return protected_resize(address, size, call);
    return mode_resize_by_copy(address, size, call);
}

const struct mode bounds_mode = {
    .start = start,
    .allocate = allocate,
    .release = protected_release,
    .resize = resize,
    .size_of = mode_size_of,
};
