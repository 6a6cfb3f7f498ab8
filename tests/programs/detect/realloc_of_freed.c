/* Gives a freed object to realloc. */
#include "../testing.h"

int main(void) {
    char *object = malloc(24);   /* ALLOC */
    free(opaque(object));        /* FREE */
    opaque(realloc(object, 48)); /* USE */
    return 0;
}
