/* Revokes with mprotect, on any kernel. Each border between an open and a closed page costs a
 * mapping, so the borders are counted. */
#include "backend/mechanisms.h"

#include "os/memory.h"
#include "run/budget.h"

#include <string.h>

static bool protect_page(uintptr_t page) {
    return memory_protect(page, PAGE, PROT_NONE);
}

static bool start(void) {
    return host_try(protect_page);
}

long mprotect_map(struct view_memory *view) {
    memset(view->closed, 0, sizeof view->closed);
    view->splits = 0;
    return host_map(view);
}

void mprotect_unmap(struct view_memory *view) {
    budget_add_mappings(-view->splits);
    host_unmap(view);
}

void mprotect_forget(struct view_memory *view) {
    budget_add_mappings(-view->splits);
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

static bool change(struct view_memory *view, size_t page, size_t count, bool closed) {
    size_t end = page + count;
    int added = added_borders(view, page, end, closed);
    if ((added > 0 && !budget_allow_split()) ||
        !memory_protect(view_page(view, page), count * PAGE, closed ? PROT_NONE : PROT_READ_WRITE))
        return false;
    for (; page < end; page = bits_next_word(page)) {
        uint64_t *word = &view->closed[page / WORD_BITS];
        if (closed)
            __atomic_fetch_or(word, bits_mask(page, end), __ATOMIC_RELAXED);
        else
            __atomic_fetch_and(word, ~bits_mask(page, end), __ATOMIC_RELAXED);
    }
    view->splits += added;
    budget_add_mappings(added);
    return true;
}

static bool revoke_pages(struct view_memory *view, size_t page, size_t count) {
    if (likely(change(view, page, count, true)))
        return true;
    budget_warn(LIMIT_MAPPINGS);
    return false;
}

static bool reopen(struct view_memory *view, size_t page, size_t count) {
    return change(view, page, count, false);
}

const struct backend mprotect_backend = {
    .name = "mprotect",
    .mechanism = JOURNAL_MECHANISM_MPROTECT,
    .maps_spans = true,
    .allows_huge_spans = true,
    .start = start,
    .map = mprotect_map,
    .unmap = mprotect_unmap,
    .forget = mprotect_forget,
    .grant = host_grant,
    .revoke = revoke_pages,
    .reopen = reopen,
};
