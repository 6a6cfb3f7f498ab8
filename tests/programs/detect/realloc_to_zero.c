/* Uses an object that realloc to size 0 has freed. */
#include "../testing.h"

int main(void) {
    char *object = reallocarray(NULL, 4, 8); /* ALLOC */
    opaque(realloc(opaque(object), 0));      /* FREE */
    READ(object);                            /* USE */
    return 0;
}
