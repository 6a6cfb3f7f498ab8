#include "trace/stack_cache.h"

#include "os/check.h"
#include "os/lock.h"
#include "run/options.h"
#include "trace/module.h"
#include "trace/unwind.h"

#include <string.h>

#define MAX_BYTES (4 * MIB)

enum {
    /* A short-lived process is better off without. */
    FIRST_WALKS = 2048,
    /* One unwound stack in this many gets a pattern, which favours those that come up often. */
    WALKS_PER_PATTERN = 31,
    /* The runtime's own frames are checked too. */
    MAX_STEPS = MAX_FRAMES + 16,
};

struct draft {
    const uintptr_t *base;
    uint64_t addresses[MAX_STEPS + PATTERN_GROUP], pointers[MAX_STEPS];
    size_t address_count, pointer_count, reach;
};

const struct pattern *_Atomic recent_patterns[1 << PATTERN_SETS_LOG2][2];

/* In words; a pattern's id is its place, and 0 is none. */
static size_t used_words = 1;
static __thread size_t walks;

static struct pattern *pattern_at(uint32_t id) {
    return (struct pattern *)((uint64_t *)region_table(REGION_STACK_CACHE) + id);
}

static size_t words_of(size_t checks) {
    return sizeof(struct pattern) / sizeof(uint64_t) + checks;
}

static bool note(struct draft *draft, uintptr_t place, uint64_t value, uint64_t *check) {
    size_t distance = (const uintptr_t *)place - draft->base;
    draft->reach = greater(draft->reach, distance);
    *check = value << PATTERN_DISTANCE_BITS | distance;
    return place % sizeof(uintptr_t) == 0 && distance <= UINT16_MAX &&
           *check >> PATTERN_DISTANCE_BITS == value;
}

/* Walks as `unwind` does. False if that takes any but the usual steps. */
static bool draw_up(struct draft *draft, const struct stack *stack) {
    struct cursor cursor = cursor_of_caller(draft->base);
    uintptr_t fp_place = (uintptr_t)draft->base;
    for (size_t depth = 0, most = options.frames; draft->address_count < MAX_STEPS;) {
        site_id id = site_at(cursor.address);
        if (!id || !note(draft, return_address_place(cursor.sp), cursor.address + 1,
                         &draft->addresses[draft->address_count++]))
            return false;
        struct frame_rule rule = site_get(id)->rule;
        depth += !site_get(id)->hidden;
        if (depth > stack->depth)
            return false;
        if (depth == most)
            most = unwind_further(stack->frames, depth);
        if (depth == most || rule.base == FRAME_LAST)
            return true;
        if (rule.base == FRAME_AT_FP && !note(draft, fp_place, cursor.fp - (uintptr_t)draft->base,
                                              &draft->pointers[draft->pointer_count++]))
            return false;
        if (rule.base > FRAME_AT_FP || !cursor_step(&cursor, rule) || cursor.address + 1 < PAGE)
            return false;
        fp_place = rule.saved_fp ? cursor.sp + rule.saved_fp : fp_place;
    }
    return false;
}

static void add(struct call call, stack_id stack) {
    static struct draft draft;
    draft.base = call.frame;
    draft.address_count = draft.pointer_count = draft.reach = 0;
    if (stack_get(stack)->pattern || !draw_up(&draft, stack_get(stack)))
        return;
    for (; draft.address_count % PATTERN_GROUP; draft.address_count++)
        draft.addresses[draft.address_count] = draft.addresses[draft.address_count - 1];
    size_t checks = draft.address_count + draft.pointer_count;
    size_t end = used_words + words_of(checks);
    if (!region_grow(REGION_STACK_CACHE, end * sizeof(uint64_t)))
        return;
    struct pattern *pattern = pattern_at(used_words);
    *pattern = (struct pattern){stack, call.entry, draft.reach, draft.address_count, checks};
    memcpy(pattern->checks, draft.addresses, draft.address_count * sizeof(uint64_t));
    memcpy(pattern->checks + draft.address_count, draft.pointers,
           draft.pointer_count * sizeof(uint64_t));
    stack_get(stack)->pattern = used_words;
    used_words = end;
}

void stack_cache_learn(struct call call, stack_id stack) {
    /* On any other stack a pattern could not be tried safely. */
    if (++walks < FIRST_WALKS || (uintptr_t)call.frame < self.stack_low ||
        (uintptr_t)call.frame >= self.stack_high)
        return;
    uint32_t id = stack_get(stack)->pattern;
    if (id) {
        const struct pattern *_Atomic *recent = patterns_near(call);
        atomic_store_explicit(&recent[1], recent[0], memory_order_release);
        atomic_store_explicit(&recent[0], pattern_at(id), memory_order_release);
    } else if (walks % WALKS_PER_PATTERN == 0 && used_words < MAX_BYTES / sizeof(uint64_t) &&
               stack >= ENTRY_COUNT) {
        runtime_lock();
        add(call, stack);
        runtime_unlock();
    }
}

/* In place, as other threads may have any of them at hand. */
void stack_cache_drop_unloaded(void) {
    ASSERT_LOCKED();
    for (size_t id = 1; id < used_words; id += words_of(pattern_at(id)->check_count)) {
        struct pattern *pattern = pattern_at(id);
        for (size_t i = 0; i < pattern->address_count; i++)
            if (!module_link_map(pattern->checks[i] >> PATTERN_DISTANCE_BITS))
                pattern->entry = ENTRY_COUNT;
    }
}
