/* Revokes with mprotect, on any kernel. Each border between an open and a closed page costs a
 * mapping, so the borders are counted. */
#include "backend/mechanisms.h"

#include "os/budget.h"
#include "os/sys.h"

#include <string.h>

static bool protect_page(uintptr_t page) {
    return sys(SYS_mprotect, page, PAGE, PROT_NONE) == 0;
}

static bool start(void) {
    return host_try(protect_page);
}

long mprotect_map(struct window *window) {
    memset(window->closed, 0, sizeof window->closed);
    window->splits = 0;
    return host_map(window);
}

void mprotect_unmap(struct window *window) {
    budget_add_mappings(-window->splits);
    host_unmap(window);
}

void mprotect_forget(struct window *window) {
    budget_add_mappings(-window->splits);
    host_forget(window);
}

/* How many more borders there would be with [page, end) all closed, or all open. */
static int added_borders(const struct window *window, size_t page, size_t end, bool closed) {
    int added = 0;
    for (size_t right = greater(page, 1); right <= end && right < WINDOW_PAGES; right++) {
        bool was_left = bits_test(window->closed, right - 1);
        bool was_right = bits_test(window->closed, right);
        added -= was_left != was_right;
        added += (right == page ? was_left : closed) != (right == end ? was_right : closed);
    }
    return added;
}

static bool change(struct window *window, size_t page, size_t count, bool closed) {
    size_t end = page + count;
    int added = added_borders(window, page, end, closed);
    if ((added > 0 && !budget_allow_split()) ||
        sys(SYS_mprotect, window_page(window, page), count * PAGE,
            closed ? PROT_NONE : PROT_READ_WRITE) < 0)
        return false;
    for (; page < end; page = bits_next_word(page)) {
        uint64_t *word = &window->closed[page / WORD_BITS];
        if (closed)
            __atomic_fetch_or(word, bits_mask(page, end), __ATOMIC_RELAXED);
        else
            __atomic_fetch_and(word, ~bits_mask(page, end), __ATOMIC_RELAXED);
    }
    window->splits += added;
    budget_add_mappings(added);
    return true;
}

static bool revoke_pages(struct window *window, size_t page, size_t count) {
    if (likely(change(window, page, count, true)))
        return true;
    budget_warn(LIMIT_MAPPINGS);
    return false;
}

static bool reopen(struct window *window, size_t page, size_t count) {
    return change(window, page, count, false);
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
