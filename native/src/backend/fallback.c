#include "backend/fallback.h"

#include "backend/borders.h"
#include "backend/mechanisms.h"
#include "os/lock.h"
#include "os/sys.h"
#include "run/budget.h"
#include "run/journal.h"

/* A view from before the sandbox has no room for its times yet. */
static bool revoke_pages(struct view_memory *view, size_t page, size_t count) {
    size_t pages = (view->base - ALIASES_BASE) / PAGE + VIEW_PAGES;
    runtime_lock();
    bool is_revoked = region_grow(REGION_REVOCATION_TIMES, pages * sizeof(uint32_t)) &&
                      borders_revoke(view, page, count);
    runtime_unlock();
    if (!is_revoked)
        budget_warn(LIMIT_REVOCATION);
    return is_revoked;
}

/* A guard from before the sandbox stays for good. */
static bool reopen(struct view_memory *view, size_t page, size_t count) {
    return bits_find(view->closed, page, page + count, false) == page + count &&
           borders_reopen(view, page, count);
}

static const struct backend fallback_backend = {
    .name = "mprotect",
    .mechanism = JOURNAL_MECHANISM_MPROTECT,
    .maps_spans = true,
    .map = borders_map,
    .unmap = borders_unmap,
    .forget = borders_forget,
    .grant = host_grant,
    .revoke = revoke_pages,
    .reopen = reopen,
};

void backend_fall_back(void) {
    if (backend != &guard_backend ||
        !seccomp_will_refuse(SYS_madvise, ALIASES_BASE, PAGE, MADV_GUARD_INSTALL, 0, 0, 0))
        return;
    budget_reserve_borders();
    backend = &fallback_backend;
    journal_words[JOURNAL_WORD_MECHANISMS] |= backend->mechanism;
}
