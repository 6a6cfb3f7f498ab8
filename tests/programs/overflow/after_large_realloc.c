/* A large object grows a little at a time, across pages and past 2 MiB, and is then overrun. */
#include "../testing.h"

int main(void) {
    size_t size = 2 * MIB - 10 * KIB;
    char *object = filled(size, 'a');
    for (; size < 2 * MIB + 10 * KIB; size += 1000) {
        object = realloc(object, size + 1000);
        CHECK(all_bytes_are(object, 'a', size));
        memset(object + size, 'a', 1000);
    }
    WRITE(object + size);
    free(object);
    return 0;
}
