#include "trace/recipe.h"

#include "os/lock.h"
#include "os/options.h"
#include "trace/module.h"
#include "trace/unwind.h"

#include <string.h>

#define MAX_BYTES (4 * MIB)

enum {
    /* A short-lived process is better off without. */
    FIRST_WALKS = 2048,
    /* One unwound stack in this many gets a recipe, which favours those that come up often. */
    WALKS_PER_RECIPE = 31,
    /* The runtime's own frames are checked too. */
    MAX_STEPS = MAX_FRAMES + 16,
};

struct draft {
    const uintptr_t *base;
    uint64_t addresses[MAX_STEPS + RECIPE_GROUP], pointers[MAX_STEPS];
    size_t address_count, pointer_count, reach;
};

const struct recipe *_Atomic recent_recipes[1 << RECIPE_SETS_LOG2][2];

/* In words; a recipe's id is its place, and 0 is none. */
static size_t used_words = 1;
static __thread size_t walks;

static struct recipe *recipe_at(uint32_t id) {
    return (struct recipe *)((uint64_t *)region_table(REGION_RECIPES) + id);
}

static size_t words_of(size_t checks) {
    return sizeof(struct recipe) / sizeof(uint64_t) + checks;
}

static bool note(struct draft *draft, uintptr_t place, uint64_t value, uint64_t *check) {
    size_t distance = (const uintptr_t *)place - draft->base;
    draft->reach = greater(draft->reach, distance);
    *check = value << RECIPE_DISTANCE_BITS | distance;
    return place % sizeof(uintptr_t) == 0 && distance <= UINT16_MAX &&
           *check >> RECIPE_DISTANCE_BITS == value;
}

/* Walks as `unwind` does. False if that takes any but the usual steps. */
static bool draw_up(struct draft *draft) {
    struct cursor cursor = cursor_of_caller(draft->base);
    uintptr_t bp_place = (uintptr_t)draft->base;
    for (size_t depth = 0; draft->address_count < MAX_STEPS;) {
        site_id id = site_at(cursor.address);
        if (!id || !note(draft, cursor.sp - sizeof(uintptr_t), cursor.address + 1,
                         &draft->addresses[draft->address_count++]))
            return false;
        struct frame_rule rule = site_get(id)->rule;
        depth += !site_get(id)->hidden;
        if (depth == options.frames || rule.base == FRAME_LAST)
            return true;
        if (rule.base == FRAME_AT_BP && !note(draft, bp_place, cursor.bp - (uintptr_t)draft->base,
                                              &draft->pointers[draft->pointer_count++]))
            return false;
        if (rule.base > FRAME_AT_BP || !cursor_step(&cursor, rule) || cursor.address + 1 < PAGE)
            return false;
        bp_place = rule.saved_bp ? cursor.sp + rule.saved_bp : bp_place;
    }
    return false;
}

static void add(struct call call, stack_id stack) {
    static struct draft draft;
    draft.base = call.frame;
    draft.address_count = draft.pointer_count = draft.reach = 0;
    if (stack_get(stack)->recipe || !draw_up(&draft))
        return;
    for (; draft.address_count % RECIPE_GROUP; draft.address_count++)
        draft.addresses[draft.address_count] = draft.addresses[draft.address_count - 1];
    size_t checks = draft.address_count + draft.pointer_count;
    size_t end = used_words + words_of(checks);
    if (!region_grow(REGION_RECIPES, end * sizeof(uint64_t)))
        return;
    struct recipe *recipe = recipe_at(used_words);
    *recipe = (struct recipe){stack, call.entry, draft.reach, draft.address_count, checks};
    memcpy(recipe->checks, draft.addresses, draft.address_count * sizeof(uint64_t));
    memcpy(recipe->checks + draft.address_count, draft.pointers,
           draft.pointer_count * sizeof(uint64_t));
    stack_get(stack)->recipe = used_words;
    used_words = end;
}

void recipe_learn(struct call call, stack_id stack) {
    /* On any other stack a recipe could not be tried safely. */
    if (++walks < FIRST_WALKS || (uintptr_t)call.frame < self.stack_low ||
        (uintptr_t)call.frame >= self.stack_high)
        return;
    uint32_t id = stack_get(stack)->recipe;
    if (id) {
        const struct recipe *_Atomic *recent = recipes_near(call);
        atomic_store_explicit(&recent[1], recent[0], memory_order_release);
        atomic_store_explicit(&recent[0], recipe_at(id), memory_order_release);
    } else if (walks % WALKS_PER_RECIPE == 0 && used_words < MAX_BYTES / sizeof(uint64_t) &&
               stack >= ENTRY_COUNT) {
        runtime_lock();
        add(call, stack);
        runtime_unlock();
    }
}

/* In place, as other threads may have any of them at hand. */
void recipes_drop_unloaded(void) {
    for (size_t id = 1; id < used_words; id += words_of(recipe_at(id)->check_count)) {
        struct recipe *recipe = recipe_at(id);
        for (size_t i = 0; i < recipe->address_count; i++)
            if (!module_link_map(recipe->checks[i] >> RECIPE_DISTANCE_BITS))
                recipe->entry = ENTRY_COUNT;
    }
}
