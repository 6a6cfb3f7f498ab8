/* A stale pointer that the kernel has no need to follow is no bug, even if the call fails. */
#include "../testing.h"

#include <sys/uio.h>

int main(void) {
    char *stale = malloc(24);
    free(opaque(stale));
    int file = memfd_create("file", 0);
    CHECK(write(file, stale, 0) == 0);

    struct iovec parts[] = {{stale, 0}, {opaque((void *)PAGE), 1}};
    CHECK(writev(file, parts, COUNT(parts)) == -1 && errno == EFAULT);
    parts[0].iov_len = 1;
    CHECK(writev(file, parts, (int)(intptr_t)opaque((void *)5000)) == -1 && errno == EINVAL);
    CHECK(write(file, "x", 1) == 1);
    return 0;
}
