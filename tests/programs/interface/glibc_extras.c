/* The tuning calls and glibc's second names for the allocator still work. */
#include "../testing.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *object, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *object);

int main(void) {
    CHECK(mallopt(M_MMAP_THRESHOLD, MIB) == 1);
    char *kept = filled(100, 'k');
    malloc_trim(0);
    mallinfo2();
    FILE *nowhere = fopen("/dev/null", "w");
    CHECK(malloc_info(0, nowhere) == 0);
    fclose(nowhere);
    CHECK(all_bytes_are(kept, 'k', 100));

    __libc_free(__libc_realloc(kept, 200));
    free(__libc_malloc(10));
    free(__libc_calloc(10, 10));
    free(__libc_memalign(64, 10));
    return 0;
}
