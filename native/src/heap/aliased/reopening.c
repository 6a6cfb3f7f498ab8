#include "heap/aliased/reopening.h"

#include "backend/borders.h"
#include "heap/aliased/alias.h"
#include "os/check.h"
#include "run/budget.h"
#include "run/coverage.h"
#include "run/options.h"

#include <string.h>

enum {
    /* In place of the time of an object's first page. */
    GIVEN_UP = 0,
    /* Ages are sorted into this many steps for each doubling. */
    AGE_STEPS_LOG2 = 4,
    AGE_CLASSES = 33 << AGE_STEPS_LOG2,
    /* Forgetting takes a scan, which should win this much from views worth using again. */
    FORGETTABLE_PAGES = 64 * 1024,
    FORGETTABLE_IN_VIEW = 32,
};

struct closed_run {
    struct view *view;
    struct run pages;
    /* Frees since the last of its own. */
    uint32_t age;
    /* Objects that would be given up, and mappings that would be won. */
    uint32_t at_stake;
    int gain;
};

static uint32_t forgetting_age;

static uint32_t age_of(const struct view *view, size_t page) {
    return borders_clock - borders_times(&view->memory)[page];
}

static uint64_t shape_at(const struct view *view, size_t page) {
    return record_shape(record_at(view_page(&view->memory, page)));
}

static bool is_at_stake(const struct view *view, size_t page) {
    return !bits_test(view->stale, page) && borders_times(&view->memory)[page] != GIVEN_UP &&
           (bits_test(view->dead, page) || SHAPE_GET(shape_at(view, page), STATE) == RECORD_FREED);
}

static void give_up(struct view *view, size_t page) {
    budget_warn_of_reopening();
    coverage_count_reopened(age_of(view, page));
    borders_times(&view->memory)[page] = GIVEN_UP;
    span_get(view->span)->has_given_up = true;
}

static bool next_closed_run(struct closed_run *run) {
    struct view *view = run->view;
    if (!bits_next_run(view->memory.closed, VIEW_PAGES, &run->pages))
        return false;
    run->age = UINT32_MAX;
    run->at_stake = 0;
    run->gain = (run->pages.start > 0) + (run->pages.end < VIEW_PAGES);
    for (size_t page = run->pages.start; page < run->pages.end; page++) {
        run->age = lesser(run->age, age_of(view, page));
        run->at_stake += is_at_stake(view, page);
    }
    return true;
}

static bool holds_guard(const struct closed_run *run) {
    return bits_find(run->view->guards, run->pages.start, run->pages.end, true) < run->pages.end;
}

static void each_closed_run(void (*visit)(const struct closed_run *run, void *context),
                            void *context) {
    ASSERT_LOCKED();
    for (size_t index = 0; index < view_count; index++) {
        struct closed_run run = {.view = view_get(index)};
        while (view_is_mapped(run.view) && run.view->memory.borders > 0 && next_closed_run(&run))
            if (!holds_guard(&run))
                visit(&run, context);
    }
}

static void reopen(const struct closed_run *run) {
    struct view *view = run->view;
    size_t first = run->pages.start, count = run->pages.end - first;
    bool is_safe =
        !run->at_stake || (backend->poison && backend->poison(&view->memory, first, count));
    if (!borders_reopen(&view->memory, first, count) || is_safe)
        return;
    for (size_t page = first; page < first + count; page++)
        if (is_at_stake(view, page))
            give_up(view, page);
}

/* The pages that no object has or is about to get. One that is being freed is not among them. */
static void find_idle_pages(const struct view *view, uint64_t idle[VIEW_WORDS]) {
    for (size_t word = 0; word < VIEW_WORDS; word++)
        idle[word] = __atomic_load_n(&view->dead[word], __ATOMIC_ACQUIRE) | view->stale[word] |
                     (view->state == VIEW_IDLE ? view->available[word] : 0);
    for (size_t page = 0; view->tier >= TIER_MEDIUM &&
                          (page = bits_find(view->dead, page, VIEW_PAGES, true)) < VIEW_PAGES;
         page++)
        bits_fill(idle, page, page + shape_pages(view, shape_at(view, page)), true);
}

static void merge_runs(struct view *view) {
    uint64_t idle[VIEW_WORDS];
    find_idle_pages(view, idle);
    for (size_t start = 0, end = 0; end < VIEW_PAGES;) {
        start = bits_find(view->memory.closed, end, VIEW_PAGES, false);
        end = bits_find(view->memory.closed, start, VIEW_PAGES, true);
        if (start == end || end - start == VIEW_PAGES || bits_find(idle, start, end, false) < end ||
            !borders_close(&view->memory, start, end - start))
            continue;
        for (size_t page = start; view->state == VIEW_IDLE && page < end; page++)
            if (bits_test(view->available, page)) {
                bits_clear(view->available, page);
                bits_set(view->stale, page);
                borders_times(&view->memory)[page] = GIVEN_UP;
            }
    }
}

void reopening_merge_runs(void) {
    ASSERT_LOCKED();
    for (size_t index = 0; index < view_count; index++) {
        struct view *view = view_get(index);
        if (!view_is_mapped(view))
            continue;
        borders_recount(&view->memory);
        if (view->memory.borders && !view->ghosts && view->tier < TIER_EMPTY)
            merge_runs(view);
    }
}

static void reopen_if_cleared(const struct closed_run *run, void *context) {
    (void)context;
    if (!run->at_stake && run->age >= BUDGET_NEWEST_FREES)
        reopen(run);
}

void reopening_take_cleared(void) {
    each_closed_run(reopen_if_cleared, NULL);
}

struct choice {
    long wanted;
    uint32_t least_age;
    /* Older classes go whole, and this one until `wanted` is won. */
    size_t last_class;
};

static long gains[AGE_CLASSES];

/* A run that holds many objects is worth keeping that much longer. */
static size_t class_of(const struct closed_run *run) {
    if (!run->at_stake)
        return AGE_CLASSES - 1;
    uint64_t age = ((uint64_t)run->age / run->at_stake + 1) << AGE_STEPS_LOG2;
    size_t doublings = 63 - __builtin_clzll(age) - AGE_STEPS_LOG2;
    return ((doublings - 1) << AGE_STEPS_LOG2) + (age >> doublings);
}

static void weigh(const struct closed_run *run, void *context) {
    const struct choice *choice = context;
    if (run->age >= choice->least_age)
        gains[class_of(run)] += run->gain;
}

static void reopen_if_chosen(const struct closed_run *run, void *context) {
    struct choice *choice = context;
    size_t class = class_of(run);
    if (run->age < choice->least_age || class < choice->last_class ||
        (class == choice->last_class && choice->wanted <= 0))
        return;
    choice->wanted -= class == choice->last_class ? run->gain : 0;
    reopen(run);
}

void reopening_take_oldest(long wanted, uint32_t least_age) {
    if (wanted <= 0)
        return;
    struct choice choice = {wanted, least_age, AGE_CLASSES - 1};
    memset(gains, 0, sizeof gains);
    each_closed_run(weigh, &choice);
    for (; choice.last_class && gains[choice.last_class] < choice.wanted; choice.last_class--)
        choice.wanted -= gains[choice.last_class];
    each_closed_run(reopen_if_chosen, &choice);
}

void reopening_adjust_marks(struct view *view, uint64_t marked[VIEW_WORDS]) {
    if (backend->poison || options.reclaim_after || view->tier == TIER_EMPTY)
        return;
    for (size_t page = 0; (page = bits_find(view->dead, page, VIEW_PAGES, true)) < VIEW_PAGES;
         page++) {
        if (age_of(view, page) < BUDGET_NEWEST_FREES) {
            bits_set(marked, page);
        } else if (forgetting_age && age_of(view, page) >= forgetting_age) {
            size_t end = page + shape_pages(view, shape_at(view, page));
            if (bits_find(marked, page, end, true) < end && is_at_stake(view, page))
                give_up(view, page);
            bits_fill(marked, page, end, false);
        }
    }
}

bool reopening_could_forget(void) {
    size_t pages = 0;
    for (size_t index = 0; index < view_count && pages < FORGETTABLE_PAGES; index++) {
        size_t dead = bits_count(view_get(index)->dead, VIEW_WORDS);
        pages += view_is_mapped(view_get(index)) && dead >= FORGETTABLE_IN_VIEW ? dead : 0;
    }
    return pages >= FORGETTABLE_PAGES;
}

void reopening_forget_from(uint32_t age) {
    forgetting_age = age;
}

bool reopening_could_explain(uintptr_t written, struct object *stale) {
    size_t span = view_at(written)->span;
    *stale = (struct object){0};
    for (size_t index = 0; span_get(span)->has_given_up && index < view_count; index++) {
        const struct view *view = view_get(index);
        uintptr_t address = view->memory.base + written % VIEW_BYTES;
        struct object object;
        if (view->state != VIEW_VACANT && view->span == span && heap_find(address, &object) &&
            object.freed && address - object.address < object.size &&
            borders_times(&view->memory)[page_in_view(object.address)] == GIVEN_UP &&
            object.release.serial >= stale->release.serial)
            *stale = object;
    }
    return span_get(span)->has_given_up;
}
