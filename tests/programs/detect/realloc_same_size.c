/* Keeps a pointer across a realloc that glibc would do in place. */
#include "../testing.h"

int main(void) {
    char *object = malloc(64);           /* ALLOC */
    opaque(realloc(opaque(object), 64)); /* FREE */
    READ(object);                        /* USE */
    return 0;
}
