/* Reads a freed object. */
#include "../testing.h"

int main(void) {
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */
    READ(object + 8);          /* USE */
    return 0;
}
