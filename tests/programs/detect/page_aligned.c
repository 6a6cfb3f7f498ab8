/* Reads a freed object that was aligned to more than a page. */
#include "../testing.h"

int main(void) {
    void *object = NULL;
    CHECK(posix_memalign(&object, 16 * PAGE, 100) == 0); /* ALLOC */
    free(opaque(object));                                /* FREE */
    READ(opaque(object) + 99);                           /* USE */
    return 0;
}
