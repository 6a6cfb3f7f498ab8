/* Frees half a gigabyte in small and large objects, and prints the memory used. */
#include "../memory_use.h"

int main(void) {
    for (int i = 0; i < 256; i++) {
        free(filled(MIB, 'x'));
        for (int j = 0; j < 64; j++) {
            free(filled(16 * KIB, 'x'));
        }
    }
    printf("%ld\n", memory_kib());
    return 0;
}
