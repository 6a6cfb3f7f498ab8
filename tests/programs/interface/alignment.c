/* Every object is aligned as promised, and all of it can be used. */
#include "../testing.h"

static void use(void *object, size_t alignment, size_t size) {
    CHECK(object != NULL);
    CHECK((uintptr_t)opaque(object) % alignment == 0);
    CHECK(malloc_usable_size(object) >= size);
    char *grown = realloc(opaque(memset(object, 'a', size)), size + 1);
    CHECK(all_bytes_are(grown, 'a', size));
    free(grown);
}

int main(void) {
    for (size_t size = 1; size < 200000; size += size * 2 + 1) {
        use(malloc(size), 16, size);
        use(valloc(size), PAGE, size);
        use(pvalloc(size), PAGE, (size + PAGE - 1) / PAGE * PAGE);
        use(memalign(48, size), 64, size);
        for (size_t alignment = 8; alignment <= 8 * MIB; alignment *= 2) {
            void *object = NULL;
            CHECK(posix_memalign(&object, alignment, size) == 0);
            use(memalign(alignment, size), alignment, size);
            use(aligned_alloc(alignment, size), alignment, size);
            use(object, alignment, size);
        }
    }
    return 0;
}
