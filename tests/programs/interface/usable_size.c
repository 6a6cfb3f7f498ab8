/* A program may use all that malloc_usable_size gives it. */
#include "../testing.h"

int main(void) {
    for (size_t size = 0; size < MIB; size += size / 16 + 1) {
        char *object = malloc(size);
        size_t usable = malloc_usable_size(object);
        CHECK(usable >= size);
        memset(opaque(object), 'u', usable);
        object = realloc(opaque(object), usable + 100);
        CHECK(all_bytes_are(object, 'u', usable));
        memset(opaque(object), 'v', malloc_usable_size(object));
        if (size % 2) {
            free(opaque(object));
        }
    }
    return 0;
}
