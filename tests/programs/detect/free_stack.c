/* Frees a local variable. */
#include "../testing.h"

int main(void) {
    char local[32];
    free(opaque(local)); /* USE */
    return 0;
}
