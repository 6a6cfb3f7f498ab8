/* calloc gives zeroes, also in memory that was just used. */
#include "../testing.h"

int main(void) {
    for (size_t size = 1; size < 4 * MIB; size += size / 3 + 1) {
        for (int round = 0; round < 8; round++) {
            free(filled(size, 0xff));
            char *object = calloc(size, 1);
            CHECK(all_bytes_are(object, 0, size));
            free(opaque(memset(object, 0xff, size)));
        }
    }
    return 0;
}
