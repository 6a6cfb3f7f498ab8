/* Revokes with guard regions (Linux 6.15): one system call, and no mapping is split. */
#include "backend/mechanisms.h"

#include "os/budget.h"
#include "os/sys.h"

static bool guard_page(uintptr_t page) {
    return sys(SYS_madvise, page, PAGE, MADV_GUARD_INSTALL) == 0;
}

static bool start(void) {
    return host_try(guard_page);
}

static bool revoke_pages(struct window *window, size_t page, size_t count) {
    if (likely(host_advise(window, page, count, MADV_GUARD_INSTALL) == 0))
        return true;
    budget_warn(LIMIT_REVOCATION);
    return false;
}

static bool reopen(struct window *window, size_t page, size_t count) {
    return host_advise(window, page, count, MADV_GUARD_REMOVE) == 0;
}

/* One entry maps all of a huge page, and a guard would take it away: each live object's next write
 * would then fault. With an empty page table in its place, a single fault maps every page. */
static void split(struct window *window, size_t page) {
    if (host_advise(window, page, 1, MADV_GUARD_INSTALL) == 0 && reopen(window, page, 1))
        host_advise(window, page, 1, MADV_POPULATE_WRITE);
}

const struct backend guard_backend = {
    .name = "guard",
    .mechanism = JOURNAL_MECHANISM_GUARD,
    .maps_spans = true,
    .allows_huge_spans = true,
    .start = start,
    .map = host_map,
    .unmap = host_unmap,
    .forget = host_forget,
    .grant = host_grant,
    .revoke = revoke_pages,
    .reopen = reopen,
    .split = split,
};
