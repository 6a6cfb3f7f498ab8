/* Prints the byte that follows each of several objects. */
#include "../testing.h"

int main(void) {
    for (size_t size = 17; size < 32; size++) {
        printf("%02x", (unsigned char)READ(opaque(malloc(size)) + size));
    }
    return 0;
}
