/* Uses a freed object to which one pointer is kept, in the place named. */
#include "../roots.h"

static NOINLINE uintptr_t allocate_and_free(void) {
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */
    return hide(object);
}

int main(int argc, char **argv) {
    char *volatile local = NULL;
    uintptr_t hidden = allocate_and_free();
    keep_in(argv[1], hidden - 4, &local);
    wipe_traces();
    READ(reveal(hidden) + 8); /* USE */
    return 0;
}
