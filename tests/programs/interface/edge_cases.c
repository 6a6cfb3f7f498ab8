/* Prints how each allocation function answers odd requests, for comparison with glibc. */
#include "../testing.h"

#define SHOW(call) (errno = 0, show(#call, size, opaque(call)))

static const size_t odd_sizes[] = {
    0, 1, 1UL << 46, 1UL << 47, PTRDIFF_MAX, (size_t)PTRDIFF_MAX + 1, SIZE_MAX - PAGE, SIZE_MAX,
};

static const size_t odd_alignments[] = {0, 1, 4, 8, 24, 100, 1UL << 62, 1UL << 63, SIZE_MAX};

static void show(const char *call, size_t size, void *result) {
    printf("%s with %zu: %s\n", call, size, result ? "an object" : strerrorname_np(errno));
    free(result);
}

static void show_posix_memalign(size_t alignment, size_t size) {
    static char untouched;
    void *result = &untouched;
    int error = posix_memalign(&result, alignment, size);
    printf("posix_memalign(%zu, %zu): %d, %s\n", alignment, size, error,
           result == &untouched ? "untouched" : "set");
    if (error == 0) {
        free(result);
    }
}

static void show_realloc(size_t old_size, size_t size) {
    char *old = filled(old_size, 'k');
    errno = 0;
    char *moved = opaque(realloc(opaque(old), size));
    printf("realloc from %zu to %zu: %s\n", old_size, size,
           moved ? "an object" : strerrorname_np(errno));
    if (moved == NULL && size > 0) {
        CHECK(all_bytes_are(old, 'k', old_size));
        free(old);
    }
    free(moved);
}

static void try_size(size_t size) {
    SHOW(malloc(size));
    SHOW(calloc(size, 1));
    SHOW(calloc(0, size));
    SHOW(calloc(size, size));
    SHOW(realloc(opaque(NULL), size));
    SHOW(reallocarray(NULL, size, 2));
    SHOW(memalign(64, size));
    SHOW(aligned_alloc(PAGE, size));
    SHOW(valloc(size));
    SHOW(pvalloc(size));
    show_posix_memalign(32, size);
    show_realloc(40, size);
    show_realloc(MIB, size);
}

static void try_alignment(size_t size) {
    SHOW(memalign(size, 48));
    show_posix_memalign(size, 48);
}

int main(void) {
    for (size_t i = 0; i < COUNT(odd_sizes); i++) {
        try_size(odd_sizes[i]);
    }
    for (size_t i = 0; i < COUNT(odd_alignments); i++) {
        try_alignment(odd_alignments[i]);
    }
    free(opaque(NULL));
    printf("usable size of NULL: %zu\n", malloc_usable_size(NULL));
    char *empty = opaque(malloc(0));
    printf("empty objects differ: %d\n", empty != opaque(malloc(0)));
    return 0;
}
