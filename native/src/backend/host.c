#include "backend/mechanisms.h"

#include "os/memory.h"
#include "os/region.h"
#include "os/sys.h"
#include "run/budget.h"

bool host_mirror(uintptr_t canonical, uintptr_t alias, size_t size) {
    if (!region_move(canonical, 0, alias, size))
        return false;
    sys(SYS_madvise, alias, size, MADV_DONTDUMP);
    return true;
}

long host_map(struct view_memory *view) {
    view->granted_group = SIZE_MAX;
    if (!host_mirror(view->span, view->base, VIEW_BYTES)) {
        memory_unmap(view->base, VIEW_BYTES);
        return -ENOMEM;
    }
    budget_add_mappings(1);
    return 0;
}

void host_unmap(struct view_memory *view) {
    memory_unmap(view->base, VIEW_BYTES);
    host_forget(view);
}

void host_forget(struct view_memory *view) {
    (void)view;
    budget_add_mappings(-1);
}

/* The read misses the cache, so it is made once for each group that a fault maps. */
void host_grant(struct view_memory *view, size_t page, size_t count) {
    enum {
        FAULT_AROUND = 16
    };
    for (size_t end = page + count; page < end; page++) {
        if (page / FAULT_AROUND != view->granted_group)
            (void)*(volatile char *)view_page(view, page);
        view->granted_group = page / FAULT_AROUND;
    }
}

long host_advise(const struct view_memory *view, size_t page, size_t count, int advice) {
    long result = sys(SYS_madvise, view_page(view, page), count * PAGE, advice);
    if (likely(result != -EINVAL))
        return result;
    memory_unlock(view_page(view, page), count * PAGE);
    return sys(SYS_madvise, view_page(view, page), count * PAGE, advice);
}

bool host_try(bool (*revoke)(uintptr_t page)) {
    long page = sys(SYS_mmap, NULL, PAGE, PROT_READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page < 0)
        return false;
    /* An emulator may accept advice that it does not know. */
    bool works = revoke((uintptr_t)page) && !sys_readable((uintptr_t)page);
    memory_unmap(page, PAGE);
    return works;
}
