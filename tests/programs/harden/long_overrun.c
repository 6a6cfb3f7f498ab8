/* Writes on and on from one small object among many. */
#include "../testing.h"

int main(void) {
    char *object = filled(24, 'o');
    for (int i = 0; i < 100000; i++) {
        filled(24, 'n');
    }
    for (size_t i = 0; i < 4 * MIB; i++) {
        WRITE(object + i); /* USE */
    }
    return 0;
}
