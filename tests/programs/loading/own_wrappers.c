/* The program wraps functions of libc, and finds the real ones when they are first called. */
#include "../testing.h"

#include <dlfcn.h>

int strcmp(const char *left, const char *right) {
    static int (*next)(const char *, const char *);
    if (!next)
        next = (int (*)(const char *, const char *))dlsym(RTLD_NEXT, "strcmp");
    return next(left, right);
}

int main(void) {
    CHECK(strcmp(opaque("same"), opaque("same")) == 0);
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(libc, "malloc");
    void (*release)(void *) = (void (*)(void *))dlvsym(libc, "free", "GLIBC_2.2.5");
    free(allocate(24));
    release(malloc(24));
    return 0;
}
