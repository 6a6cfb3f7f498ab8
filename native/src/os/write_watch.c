#include "os/write_watch.h"

#include "os/sys.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#ifndef UFFD_FEATURE_WP_ASYNC
#define UFFD_FEATURE_WP_ASYNC (1 << 15)
#endif

long userfaultfd_open(uint64_t features) {
    long opened = sys(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    struct uffdio_api api = {.api = UFFD_API, .features = features};
    if (opened < 0 || sys(SYS_ioctl, opened, UFFDIO_API, &api) == 0)
        return opened;
    sys(SYS_close, opened);
    return -EINVAL;
}

long write_watch_open(void) {
    return userfaultfd_open(UFFD_FEATURE_WP_ASYNC);
}

long write_watch_add(long watch, uintptr_t start, uintptr_t end) {
    struct uffdio_register request = {.range = {start, end - start},
                                      .mode = UFFDIO_REGISTER_MODE_WP};
    return sys(SYS_ioctl, watch, UFFDIO_REGISTER, &request);
}

bool write_watch_reset(long watch, uintptr_t start, uintptr_t end) {
    struct uffdio_writeprotect request = {.range = {start, end - start},
                                          .mode = UFFDIO_WRITEPROTECT_MODE_WP};
    return sys(SYS_ioctl, watch, UFFDIO_WRITEPROTECT, &request) == 0;
}
