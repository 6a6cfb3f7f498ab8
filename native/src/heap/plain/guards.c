#include "heap/plain/guards.h"

#include "heap/plain/plain.h"
#include "os/check.h"
#include "os/memory.h"
#include "os/sys.h"
#include "run/budget.h"

static bool protect(uintptr_t page) {
    static bool lacks_guard_regions;
    if (!lacks_guard_regions && sys(SYS_madvise, page, PAGE, MADV_GUARD_INSTALL) == 0)
        return true;
    lacks_guard_regions = true;
    if (!budget_allow_growth() || !memory_protect(page, PAGE, PROT_NONE))
        return false;
    budget_add_mappings(2);
    return true;
}

void plain_guard_page(uintptr_t page) {
    ASSERT_LOCKED();
    if (!protect(page))
        return;
    _Atomic uint16_t *last = plain_slot_at(page + PAGE - 1).state;
    for (_Atomic uint16_t *state = plain_slot_at(page).state; state <= last; state++)
        atomic_store_explicit(state, SLOT_GUARD, memory_order_relaxed);
}
