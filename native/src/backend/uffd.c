/* Revokes with userfaultfd's poison (Linux 6.6). The descriptor is needed only to lay it: the
 * poison stays when the program closes the descriptor, and we open another. While there is no
 * descriptor to be had, mprotect stands in. */
#include "backend/mechanisms.h"

#include "os/lock.h"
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
    /* A dangling access in another thread can map the page again between our two calls. */
    ATTEMPTS = 1000,
};

static _Atomic long descriptor = -1;
static struct stat identity;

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
    runtime_lock();
    bool watched = (descriptor_is_ours() || open_descriptor()) && watch(view->base, VIEW_BYTES);
    runtime_unlock();
    return watched;
}

/* The kernel maps no pages around a fault in a watched range, so do it for it. */
static void grant(struct view_memory *view, size_t page, size_t count) {
    enum {
        AHEAD = 16,
        POPULATE_READ = 22
    };
    size_t first = round_up(page, AHEAD);
    if (first < page + count || count > 1)
        sys(SYS_madvise, view_page(view, page),
            (lesser(round_up(page + count, AHEAD), VIEW_PAGES) - page) * PAGE, POPULATE_READ);
}

/* Poison is laid within one mapping, and the program's mprotect or mlock may have split ours. */
static bool revoke_pages(struct view_memory *view, size_t page, size_t count) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (host_advise(view, page, count, MADV_DONTNEED) < 0)
            break;
        long result = poison(view_page(view, page), count * PAGE);
        if (likely(result == 0))
            return true;
        if (result != -EEXIST && result != -EAGAIN && !watch_view(view))
            break;
        if (attempt == 1)
            memory_unlock(view_page(view, page), count * PAGE);
    }
    return mprotect_backend.revoke(view, page, count);
}

static bool reopen(struct view_memory *view, size_t page, size_t count) {
    if (bits_find(view->closed, page, page + count, true) < page + count &&
        !mprotect_backend.reopen(view, page, count))
        return false;
    return host_advise(view, page, count, MADV_DONTNEED) == 0 &&
           sys_readable(view_page(view, page));
}

const struct backend uffd_backend = {
    .name = "uffd",
    .mechanism = JOURNAL_MECHANISM_UFFD,
    .maps_spans = true,
    .start = start,
    .restart = restart,
    .map = mprotect_map,
    .unmap = mprotect_unmap,
    .forget = mprotect_forget,
    .grant = grant,
    .revoke = revoke_pages,
    .reopen = reopen,
};
