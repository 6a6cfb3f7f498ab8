/* Reads a freed object that was aligned within a page. */
#include "../testing.h"

int main(void) {
    char *object = aligned_alloc(256, 512); /* ALLOC */
    free(opaque(object));                   /* FREE */
    READ(object + 511);                     /* USE */
    return 0;
}
