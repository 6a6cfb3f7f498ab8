/* Keeps a pointer across the shrinking of a large object. */
#include "../testing.h"

int main(void) {
    char *object = malloc(MIB);               /* ALLOC */
    opaque(realloc(opaque(object), MIB / 2)); /* FREE */
    READ(object + 100);                       /* USE */
    return 0;
}
