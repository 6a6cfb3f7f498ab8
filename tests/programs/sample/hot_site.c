/* A site that has long been hot starts to misuse every object: its share must not be zero. */
#include "../testing.h"

int main(void) {
    for (int i = 0; i < 5 * 1000 * 1000; i++) {
        char *object = malloc(24); /* ALLOC */
        free(opaque(object));      /* FREE */
        if (i > 1000 * 1000) {
            READ(object + 8); /* USE */
        }
    }
    return 0;
}
