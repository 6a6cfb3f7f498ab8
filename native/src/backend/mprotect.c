/* Revokes with mprotect alone, on any kernel. */
#include "backend/borders.h"
#include "backend/mechanisms.h"
#include "os/memory.h"
#include "run/budget.h"

static bool protect_page(uintptr_t page) {
    return memory_protect(page, PAGE, PROT_NONE);
}

static bool start(void) {
    return host_try(protect_page);
}

static long map(struct view_memory *view) {
    budget_reserve_borders();
    return borders_map(view);
}

const struct backend mprotect_backend = {
    .name = "mprotect",
    .mechanism = JOURNAL_MECHANISM_MPROTECT,
    .maps_spans = true,
    .allows_huge_spans = true,
    .has_borders = true,
    .start = start,
    .map = map,
    .unmap = borders_unmap,
    .forget = borders_forget,
    .grant = host_grant,
    .revoke = borders_revoke,
    .reopen = borders_reopen,
    .restore = borders_restore,
};
