/* Preloaded: glibc's allocator, plus one revocation of a spare page at each free and realloc. It
 * shows what the calls cost with no aliases and no stacks. For a program with one thread. */
#include "bench.h"

enum {
    COLLAPSE = 25,
    GUARD_REMOVE = 103,
    FAULT_AROUND_PAGES = 16
};

/* Aligned, so that one huge page can back the span and one fault can map the view. */
#define SPAN ((char *)0x500000000000)
#define VIEW (SPAN + VIEW_BYTES)

void __libc_free(void *object);
void *__libc_realloc(void *object, size_t size);

/* Returns whether guards work here. */
static bool map_view(void) {
    int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    require(mmap(SPAN, VIEW_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0) == SPAN, "mmap");
    memset(SPAN, 0, VIEW_BYTES);
    madvise(SPAN, VIEW_BYTES, COLLAPSE);
    require(mremap(SPAN, 0, VIEW_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, VIEW) == VIEW, "mremap");
    return revoke_page(VIEW, true);
}

static void reopen_view(bool guard) {
    require((guard ? madvise(VIEW, VIEW_BYTES, GUARD_REMOVE)
                   : mprotect(VIEW, VIEW_BYTES, PROT_READ | PROT_WRITE)) == 0,
            "reopening");
    volatile char *bytes = VIEW;
    bytes[0] = 0;
    for (size_t page = 0; page < VIEW_PAGES; page += FAULT_AROUND_PAGES)
        (void)bytes[page * PAGE];
}

static void revoke_one(void) {
    static size_t calls;
    static bool guard;
    if (calls == 0)
        guard = map_view();
    if (calls % VIEW_PAGES == 0)
        reopen_view(guard);
    require(revoke_page(VIEW + calls++ % VIEW_PAGES * PAGE, guard), "revoking");
}

void free(void *object) {
    __libc_free(object);
    if (object)
        revoke_one();
}

void *realloc(void *object, size_t size) {
    if (object)
        revoke_one();
    return __libc_realloc(object, size);
}
