/* The loader runs this resolver while it relocates the library, before it has relocated ours. */
#include <string.h>

static const char *volatile name = "fast";

static int fast(void) {
    return 1;
}

static int (*choose(void))(void) {
    char copy[8];
    memcpy(copy, name, strlen(name) + 1);
    return strcmp(copy, name) == 0 ? fast : 0;
}

static int chosen(void) __attribute__((ifunc("choose")));

__attribute__((constructor)) static void start(void) {
    name = chosen() ? "" : 0;
}
