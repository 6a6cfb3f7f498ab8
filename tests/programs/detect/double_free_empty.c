/* Frees an object of size 0 twice. */
#include "../testing.h"

int main(void) {
    char *object = malloc(0); /* ALLOC */
    free(opaque(object));     /* FREE */
    free(object);             /* USE */
    return 0;
}
