/* Keeps one pointer to a freed object through many scans, and then uses the object.
 *
 * Arguments: the place of the pointer, the size of the object, the offset pointed to, and how many
 * objects to allocate meanwhile. The exit status
 * is REUSED if the address was handed out again, and 0 if the use went unnoticed. */
#include "../roots.h"

enum {
    REUSED = 3
};

static NOINLINE uintptr_t allocate(size_t size) {
    return hide(malloc(size)); /* ALLOC */
}

static NOINLINE void release(uintptr_t hidden) {
    free(reveal(hidden)); /* FREE */
}

static NOINLINE bool comes_back(uintptr_t hidden, size_t size, long tries) {
    for (long i = 0; i < tries; i++) {
        char *object = opaque(malloc(size));
        bool same_page = hide(object) / PAGE == hidden / PAGE;
        free(object);
        if (same_page) {
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv) {
    size_t size = strtoul(argv[2], NULL, 10);
    size_t offset = strtoul(argv[3], NULL, 10);
    char *volatile local = NULL;
    churn(5, size); /* the runtime itself points to the start of its heap */
    uintptr_t hidden = allocate(size);
    keep_in(argv[1], hidden - offset, &local);
    release(hidden);
    wipe_traces();
    if (comes_back(hidden, size, strtol(argv[4], NULL, 10))) {
        return REUSED;
    }
    READ(reveal(hidden) + 8); /* USE */
    return 0;
}
