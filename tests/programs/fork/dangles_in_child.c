/* The child uses an object that was freed before the fork, between live ones. */
#include "ways.h"

static char *object;

static int child_body(void *unused) {
    READ(object + 8); /* USE */
    return 0;
}

int main(int argc, char **argv) {
    filled(24, 'a');
    object = malloc(24); /* ALLOC */
    filled(24, 'b');
    free(opaque(object)); /* FREE */
    return status_of(start_child(argv[1], child_body));
}
