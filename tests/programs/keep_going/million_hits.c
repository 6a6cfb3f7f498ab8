/* One bug, a million times. Prints the memory used after a thousand hits and at the end. */
#include "../memory_use.h"

int main(void) {
    char *object = filled(24, 'o');
    free(opaque(object));
    for (int hits = 1; hits <= 1000 * 1000; hits++) {
        READ(object + 8);
        if (hits == 1000) {
            printf("%ld\n", memory_kib());
        }
    }
    printf("%ld\n", memory_kib());
    return 0;
}
