/* Calls that take a freed buffer and yet do not fail with EFAULT. */
#include "../testing.h"

#include <sys/uio.h>

int main(int argc, char **argv) {
    int null = open("/dev/null", O_RDWR), file = memfd_create("file", 0);
    char *buffer = opaque(malloc(24)); /* ALLOC */
    struct iovec *parts = calloc(2, sizeof *parts);
    parts[0] = (struct iovec){"header", 6};
    parts[1] = (struct iovec){buffer + 8, 8};
    free(opaque(buffer)); /* FREE */
    if (is(argv[1], "discarded"))
        write(null, buffer + 8, 8);
    if (is(argv[1], "end-of-file"))
        read(file, buffer + 8, 8);
    if (is(argv[1], "short"))
        writev(file, parts, 2);
    return 0;
}
