#include "heap/plain_guards.h"

#include "heap/plain.h"
#include "os/budget.h"
#include "os/sys.h"

static bool protect(uintptr_t page) {
    static bool lacks_guard_regions;
    if (!lacks_guard_regions && sys(SYS_madvise, page, PAGE, MADV_GUARD_INSTALL) == 0)
        return true;
    lacks_guard_regions = true;
    if (!budget_allow_growth() || sys(SYS_mprotect, page, PAGE, PROT_NONE) < 0)
        return false;
    budget_add_mappings(2);
    return true;
}

void plain_guard_page(uintptr_t page) {
    if (!protect(page))
        return;
    _Atomic uint16_t *last = plain_slot_at(page + PAGE - 1).state;
    for (_Atomic uint16_t *state = plain_slot_at(page).state; state <= last; state++)
        atomic_store_explicit(state, SLOT_GUARD, memory_order_relaxed);
}
