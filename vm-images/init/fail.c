#include "fail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

void need(bool ok, const char *what) {
    if (ok)
        return;
    dprintf(STDERR_FILENO, "init: %s: %m\n", what);
    tcdrain(STDERR_FILENO);
    stop_machine();
}

void *grow(void *array, size_t count, size_t element_size) {
    char *grown = reallocarray(array, count + 2, element_size);
    need(grown != NULL, "realloc");
    memset(grown + count * element_size, 0, 2 * element_size);
    return grown;
}

void stop_machine(void) {
    reboot(RB_AUTOBOOT);
    _exit(EXIT_FAILURE);
}
