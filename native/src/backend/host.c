#include "backend/mechanisms.h"

#include "os/budget.h"
#include "os/region.h"
#include "os/sys.h"

bool host_mirror(uintptr_t canonical, uintptr_t alias, size_t size) {
    if (!region_move(canonical, 0, alias, size))
        return false;
    sys(SYS_madvise, alias, size, MADV_DONTDUMP);
    return true;
}

long host_map(struct window *window) {
    if (!host_mirror(window->span, window->base, WINDOW_BYTES)) {
        sys(SYS_munmap, window->base, WINDOW_BYTES);
        return -ENOMEM;
    }
    budget_add_mappings(1);
    return 0;
}

void host_unmap(struct window *window) {
    sys(SYS_munmap, window->base, WINDOW_BYTES);
    host_forget(window);
}

void host_forget(struct window *window) {
    (void)window;
    budget_add_mappings(-1);
}

void host_grant(struct window *window, size_t page, size_t count) {
    for (size_t end = page + count; page < end; page++)
        (void)*(volatile char *)window_page(window, page);
}

long host_advise(const struct window *window, size_t page, size_t count, int advice) {
    long result = sys(SYS_madvise, window_page(window, page), count * PAGE, advice);
    if (likely(result != -EINVAL))
        return result;
    sys(SYS_munlock, window_page(window, page), count * PAGE);
    return sys(SYS_madvise, window_page(window, page), count * PAGE, advice);
}

bool host_try(bool (*revoke)(uintptr_t page)) {
    long page = sys(SYS_mmap, NULL, PAGE, PROT_READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page < 0)
        return false;
    /* An emulator may accept advice that it does not know. */
    bool works = revoke((uintptr_t)page) && !sys_readable((uintptr_t)page);
    sys(SYS_munmap, page, PAGE);
    return works;
}
