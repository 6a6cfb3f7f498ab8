/* Revokes with guard regions (Linux 6.15): one system call, and no mapping is split. */
#include "backend/mechanisms.h"

#include "os/memory.h"
#include "os/sys.h"
#include "run/budget.h"

#include <linux/prctl.h>
#include <sys/uio.h>

enum {
    /* PIDFD_SELF, from Linux 6.15. */
    OWN_THREAD = -10000,
    WORTHWHILE_RUNS = 4
};

static bool guard_page(uintptr_t page) {
    return sys(SYS_madvise, page, PAGE, MADV_GUARD_INSTALL) == 0;
}

static bool start(void) {
    return host_try(guard_page);
}

static bool revoke_pages(struct view_memory *view, size_t page, size_t count) {
    if (likely(host_advise(view, page, count, MADV_GUARD_INSTALL) == 0))
        return true;
    budget_warn(LIMIT_REVOCATION);
    return false;
}

static bool reopen(struct view_memory *view, size_t page, size_t count) {
    return host_advise(view, page, count, MADV_GUARD_REMOVE) == 0;
}

/* One call for many runs of pages takes half the time of a call for each. The call is so new
 * that even an inherited seccomp filter might kill the program for it. Returns the bytes done. */
static long advise_runs(const struct iovec *runs, size_t count, int advice) {
    return sys(SYS_prctl, PR_GET_SECCOMP) == 0
               ? sys(SYS_process_madvise, OWN_THREAD, runs, count, advice, 0)
               : 0;
}

static bool advise_all(const struct view_memory *view, const uint64_t *pages, int advice) {
    static struct iovec runs[VIEW_PAGES / 2];
    size_t count = 0;
    for (struct run run = {0}; bits_next_run(pages, VIEW_PAGES, &run);)
        runs[count++] =
            (struct iovec){(void *)view_page(view, run.start), (run.end - run.start) * PAGE};
    return count >= WORTHWHILE_RUNS &&
           advise_runs(runs, count, advice) == (long)(bits_count(pages, VIEW_WORDS) * PAGE);
}

static bool revoke_all(struct view_memory *view, const uint64_t pages[VIEW_WORDS]) {
    return advise_all(view, pages, MADV_GUARD_INSTALL);
}

static bool reopen_all(struct view_memory *view, const uint64_t pages[VIEW_WORDS]) {
    return advise_all(view, pages, MADV_GUARD_REMOVE);
}

/* One entry maps all of a huge page, and a guard would take it away: each live object's next write
 * would then fault. With an empty page table in its place, a single fault maps every page. */
static void split(struct view_memory *view, size_t page) {
    if (host_advise(view, page, 1, MADV_GUARD_INSTALL) == 0 && reopen(view, page, 1))
        host_advise(view, page, 1, MADV_POPULATE_WRITE);
}

static void unload(struct view_memory *view) {
    memory_discard(view->base, VIEW_BYTES);
}

static void unload_all(const struct view_memory *const *views, size_t count) {
    struct iovec runs[UNLOADED_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        runs[i] = (struct iovec){(void *)views[i]->base, VIEW_BYTES};
    advise_runs(runs, count, MADV_DONTNEED);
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
    .revoke_all = revoke_all,
    .reopen_all = reopen_all,
    .unload = unload,
    .unload_all = unload_all,
    .split = split,
};
