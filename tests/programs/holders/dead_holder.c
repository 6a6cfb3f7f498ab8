/* Freed objects hold nothing, and a pointer to the neighbour is not one to the object. */
#include "../hiding.h"

static char *neighbour;

static NOINLINE uintptr_t allocate_and_free(void) {
    char *object = malloc(24);
    neighbour = malloc(24);
    char **dead = calloc(8, sizeof *dead);
    char **large_dead = calloc(MIB, 1);
    dead[4] = large_dead[4] = object;
    free(opaque(dead));
    free(opaque(large_dead));
    free(opaque(object));
    return hide(object);
}

int main(void) {
    uintptr_t hidden = allocate_and_free();
    wipe_traces();
    READ(reveal(hidden));
    return 0;
}
