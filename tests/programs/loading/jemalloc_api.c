/* Mixes jemalloc's own functions with the standard ones, as jemalloc allows. */
#include "../testing.h"

void *mallocx(size_t size, int flags);
void *rallocx(void *object, size_t size, int flags);
void sdallocx(void *object, size_t size, int flags);

int main(void) {
    free(mallocx(24, 0));
    sdallocx(filled(24, 'x'), 24, 0);
    char *grown = rallocx(filled(24, 'x'), 100, 0);
    CHECK(all_bytes_are(grown, 'x', 24));
    free(grown);
    puts("done");
    return 0;
}
