/* Revokes with mprotect, and when mappings run short keeps the oldest dead pages closed with
 * userfaultfd's poison (Linux 6.6). Poison is not for every free, as the kernel logs an access to
 * it as "MCE: Killing ... due to hardware memory corruption".
 *
 * The descriptor is needed only to lay it: the poison stays when the program closes the descriptor,
 * and we open another. */
#include "backend/borders.h"
#include "backend/mechanisms.h"

#include "os/check.h"
#include "os/memory.h"
#include "os/sys.h"
#include "os/write_watch.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#ifndef UFFDIO_POISON
struct uffdio_poison {
    struct uffdio_range range;
    uint64_t mode;
    int64_t updated;
};
#define UFFDIO_POISON _IOWR(UFFDIO, 0x08, struct uffdio_poison)
#define UFFD_FEATURE_POISON (1 << 14)
#endif

enum {
    /* Out of the way of the numbers that the program expects, without a large table. */
    HIGH_DESCRIPTOR = 1000,
};

static _Atomic long descriptor = -1;
static struct stat identity;
bool uffd_was_refused;

static bool descriptor_is_ours(void) {
    struct stat now = {0};
    return sys(SYS_fstat, descriptor, &now) == 0 && now.st_ino == identity.st_ino &&
           now.st_dev == identity.st_dev;
}

static long move_high(long low) {
    struct rlimit limit = {0};
    sys(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    long high = sys(SYS_fcntl, low, F_DUPFD_CLOEXEC, lesser(HIGH_DESCRIPTOR, limit.rlim_cur - 1));
    if (high < 0)
        return low;
    sys(SYS_close, low);
    return high;
}

static bool open_descriptor(void) {
    long opened = userfaultfd_open(UFFD_FEATURE_POISON);
    uffd_was_refused = opened == -EPERM;
    if (opened < 0)
        return false;
    opened = move_high(opened);
    sys(SYS_fstat, opened, &identity);
    descriptor = opened;
    return true;
}

static bool watch(uintptr_t start, size_t size) {
    return write_watch_add(descriptor, start, start + size) == 0;
}

static long poison(uintptr_t start, size_t size) {
    struct uffdio_poison request = {.range = {start, size}};
    return sys(SYS_ioctl, descriptor, UFFDIO_POISON, &request);
}

static bool poison_page(uintptr_t page) {
    return watch(page, PAGE) && poison(page, PAGE) == 0;
}

static void restart(void) {
    if (descriptor_is_ours())
        sys(SYS_close, descriptor);
    descriptor = -1;
}

static bool start(void) {
    if (open_descriptor() && host_try(poison_page))
        return true;
    restart();
    return false;
}

static bool watch_view(const struct view_memory *view) {
    return (descriptor_is_ours() || open_descriptor()) && watch(view->base, VIEW_BYTES);
}

/* Poison is laid within one mapping, and the program's mlock may have split ours. */
static bool poison_pages(struct view_memory *view, size_t page, size_t count) {
    ASSERT_LOCKED();
    if (!view->is_poisoned && !watch_view(view))
        return false;
    view->is_poisoned = true;
    if (host_advise(view, page, count, MADV_DONTNEED) == 0 &&
        poison(view_page(view, page), count * PAGE) == 0)
        return true;
    memory_unlock(view_page(view, page), count * PAGE);
    return watch_view(view) && host_advise(view, page, count, MADV_DONTNEED) == 0 &&
           poison(view_page(view, page), count * PAGE) == 0;
}

static bool reopen(struct view_memory *view, size_t page, size_t count) {
    return borders_reopen(view, page, count) &&
           (!view->is_poisoned || (host_advise(view, page, count, MADV_DONTNEED) == 0 &&
                                   sys_readable(view_page(view, page))));
}

static bool restore(struct view_memory *view, const struct view_memory *in_parent,
                    const uint64_t dead[VIEW_WORDS]) {
    uint64_t poisoned[VIEW_WORDS];
    for (size_t word = 0; word < VIEW_WORDS; word++)
        poisoned[word] = in_parent->is_poisoned ? dead[word] & ~in_parent->closed[word] : 0;
    bool restored = true;
    for (struct run run = {0}; bits_next_run(poisoned, VIEW_PAGES, &run);)
        restored &= poison_pages(view, run.start, run.end - run.start);
    return borders_restore(view, in_parent, dead) && restored;
}

const struct backend uffd_backend = {
    .name = "uffd",
    .mechanism = JOURNAL_MECHANISM_UFFD,
    .maps_spans = true,
    .has_borders = true,
    .start = start,
    .restart = restart,
    .map = borders_map,
    .unmap = borders_unmap,
    .forget = borders_forget,
    .grant = host_grant,
    .revoke = borders_revoke,
    .reopen = reopen,
    .restore = restore,
    .poison = poison_pages,
};
