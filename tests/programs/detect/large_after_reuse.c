/* The freed object's pages belong to another large object by now. */
#include "../testing.h"

int main(void) {
    churn(3, MIB);
    char *object = opaque(malloc(MIB)); /* ALLOC */
    memset(object, 1, MIB);
    free(opaque(object)); /* FREE */
    filled(MIB, 2);
    READ(object + 8); /* USE */
    return 0;
}
