/* realloc carries the bytes over between any two sizes. */
#include "../testing.h"

static const size_t sizes[] = {1,    15,     16,     100,    4095,   4096,
                               4097, 131071, 131072, 131073, 200000, 3 * MIB};

int main(void) {
    static char pattern[3 * MIB];
    uint64_t state = 1;
    for (size_t i = 0; i < sizeof pattern; i++) {
        pattern[i] = (char)next_random(&state);
    }
    for (size_t from = 0; from < COUNT(sizes); from++) {
        for (size_t to = 0; to < COUNT(sizes); to++) {
            char *object = opaque(memcpy(malloc(sizes[from]), pattern, sizes[from]));
            object = opaque(realloc(object, sizes[to]));
            CHECK(memcmp(object, pattern, sizes[from < to ? from : to]) == 0);
            free(opaque(memset(object, 'x', sizes[to])));
        }
    }
    return 0;
}
