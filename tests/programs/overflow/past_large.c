/* Runs off the end of a large object, with another one right behind it. */
#include "../testing.h"

int main(void) {
    const size_t size = 50 * PAGE;
    char *object = malloc(size); /* ALLOC */
    filled(size, 'n');
    for (size_t i = 0; i < size + 2 * PAGE; i += 16) {
        READ(object + i); /* USE */
    }
    return 0;
}
