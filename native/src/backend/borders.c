#include "backend/borders.h"

#include "backend/mechanisms.h"
#include "os/memory.h"
#include "run/budget.h"

#include <string.h>

_Atomic uint32_t borders_clock;

static void add(struct view_memory *view, int borders) {
    view->borders += borders;
    budget_add_borders(borders);
}

long borders_map(struct view_memory *view) {
    size_t pages = (view->base - ALIASES_BASE) / PAGE + VIEW_PAGES;
    if (!region_grow(REGION_REVOCATION_TIMES, pages * sizeof(uint32_t))) {
        memory_unmap(view->base, VIEW_BYTES);
        return -ENOMEM;
    }
    memset(view->closed, 0, sizeof view->closed);
    view->is_poisoned = false;
    return host_map(view);
}

void borders_unmap(struct view_memory *view) {
    add(view, -view->borders);
    host_unmap(view);
}

void borders_forget(struct view_memory *view) {
    add(view, -view->borders);
    host_forget(view);
}

/* How many more borders there would be with [page, end) all closed, or all open. */
static int added_borders(const struct view_memory *view, size_t page, size_t end, bool closed) {
    int added = 0;
    for (size_t right = greater(page, 1); right <= end && right < VIEW_PAGES; right++) {
        bool was_left = bits_test(view->closed, right - 1);
        bool was_right = bits_test(view->closed, right);
        added -= was_left != was_right;
        added += (right == page ? was_left : closed) != (right == end ? was_right : closed);
    }
    return added;
}

static bool change(struct view_memory *view, size_t page, size_t count, bool closed, bool forced) {
    size_t end = page + count;
    int added = added_borders(view, page, end, closed);
    if (added > 0 && !forced && budget_is_short())
        return false;
    long result = sys(SYS_mprotect, view_page(view, page), count * PAGE,
                      closed ? PROT_NONE : PROT_READ_WRITE);
    if (unlikely(result < 0)) {
        if (result == -ENOMEM)
            budget_note_limit_reached();
        return false;
    }
    for (; page < end; page = bits_next_word(page)) {
        uint64_t *word = &view->closed[page / WORD_BITS];
        if (closed)
            __atomic_fetch_or(word, bits_mask(page, end), __ATOMIC_RELEASE);
        else
            __atomic_fetch_and(word, ~bits_mask(page, end), __ATOMIC_RELAXED);
    }
    if (added)
        add(view, added);
    return true;
}

bool borders_revoke(struct view_memory *view, size_t page, size_t count) {
    uint32_t now = ++borders_clock;
    for (size_t i = 0; i < count; i++)
        borders_times(view)[page + i] = now ? now : ++borders_clock;
    return change(view, page, count, true, false);
}

bool borders_reopen(struct view_memory *view, size_t page, size_t count) {
    return bits_find(view->closed, page, page + count, true) == page + count ||
           change(view, page, count, false, false);
}

bool borders_close(struct view_memory *view, size_t page, size_t count) {
    return change(view, page, count, true, true);
}

bool borders_restore(struct view_memory *view, const struct view_memory *in_parent,
                     const uint64_t dead[VIEW_WORDS]) {
    (void)dead;
    bool restored = true;
    for (struct run run = {0}; bits_next_run(in_parent->closed, VIEW_PAGES, &run);)
        restored &= borders_close(view, run.start, run.end - run.start);
    return restored;
}

void borders_recount(struct view_memory *view) {
    int borders = 0;
    uint64_t before = view->closed[0] & 1;
    for (size_t at = 0; at < VIEW_WORDS; at++) {
        uint64_t word = __atomic_load_n(&view->closed[at], __ATOMIC_RELAXED);
        borders += __builtin_popcountll(word ^ (word << 1 | before));
        before = word >> (WORD_BITS - 1);
    }
    if (borders != view->borders)
        add(view, borders - view->borders);
}
