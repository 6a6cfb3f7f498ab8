/* Overruns an object of each size by one byte, in a child. Prints the sizes that went unnoticed. */
#include "../testing.h"

static void overrun(size_t size) {
    pid_t child = fork();
    if (child == 0) {
        char *object = opaque(malloc(size));
        object[size] = size % 2 ? '\0' : 'x';
        free(opaque(object));
        _exit(0);
    }
    if (status_of(child) == 0) {
        dprintf(STDOUT_FILENO, "%zu\n", size);
    }
}

int main(void) {
    for (size_t size = 0; size <= 33; size++) {
        overrun(size);
    }
    for (size_t size = 64; size <= 256 * KIB; size *= 2) {
        overrun(size - 1);
        overrun(size);
        overrun(size + size / 2);
    }
    return 0;
}
