/* Frees a large object twice. */
#include "../testing.h"

int main(void) {
    char *object = malloc(MIB); /* ALLOC */
    free(opaque(object));       /* FREE */
    filled(MIB, 'n');
    free(object); /* USE */
    return 0;
}
