/* Frees a global variable. */
#include "../testing.h"

int main(void) {
    static char global[32];
    free(opaque(global)); /* USE */
    return 0;
}
