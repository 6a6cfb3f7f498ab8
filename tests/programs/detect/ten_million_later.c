/* Uses an object ten million allocations after it was freed. */
#include "../testing.h"

int main(void) {
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */
    churn(10 * 1000 * 1000, 20);
    READ(object + 8); /* USE */
    return 0;
}
