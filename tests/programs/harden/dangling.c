/* Keeps one pointer to a freed object, in the place named, and looks for a new owner of its bytes.
 * Prints "reused" or "kept". */
#include "../roots.h"

enum {
    SIZE = 1000,
    TRIES = 200 * 1000
};

/* The higher of two, as the runtime's own record of the heap's start points to the first slot. */
static NOINLINE uintptr_t allocate(void) {
    uintptr_t first = (uintptr_t)malloc(SIZE), second = (uintptr_t)malloc(SIZE);
    return hide((void *)(first > second ? first : second));
}

static NOINLINE void release(uintptr_t hidden) {
    free(reveal(hidden));
}

static NOINLINE bool comes_back(uintptr_t hidden) {
    for (long i = 0; i < TRIES; i++) {
        char *object = opaque(malloc(SIZE));
        bool overlaps = labs((long)(hide(object) - hidden)) < SIZE;
        free(object);
        if (overlaps) {
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv) {
    char *volatile local = NULL;
    uintptr_t hidden = allocate();
    keep_in(argv[1], hidden - strtoul(argv[2], NULL, 10), &local);
    release(hidden);
    wipe_traces();
    puts(comes_back(hidden) ? "reused" : "kept");
    return 0;
}
