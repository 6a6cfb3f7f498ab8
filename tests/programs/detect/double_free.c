/* Frees an object again, after others of its size came and went. */
#include "../testing.h"

int main(void) {
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */
    churn(5000, 24);
    filled(24, 'n');
    free(object); /* USE */
    return 0;
}
