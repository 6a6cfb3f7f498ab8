/* Frees the middle of an object. */
#include "../testing.h"

int main(void) {
    char *object = malloc(100); /* ALLOC */
    free(opaque(object + 16));  /* USE */
    return 0;
}
