/* Writes to a freed object whose memory has a new owner. */
#include "../testing.h"

int main(void) {
    char *object = calloc(5, 8); /* ALLOC */
    free(opaque(object));        /* FREE */
    for (int i = 0; i < 1000; i++) {
        filled(40, 'n');
    }
    WRITE(object + 39); /* USE */
    return 0;
}
