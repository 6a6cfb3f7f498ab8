/* A preloaded library that allocates in its constructor and wraps a call, as fakeroot does. */
#include "../testing.h"

#include <dlfcn.h>

static char *greeting;

__attribute__((constructor)) static void start(void) {
    greeting = strdup("wrapped ");
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
    ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
    next(descriptor, greeting, strlen(greeting));
    return next(descriptor, bytes, size);
}
