/* After a bug that is hit very often, another one on the same object is still found. */
#include "../testing.h"

static void hot(char *object) {
    for (int i = 0; i < 20000; i++) {
        READ(object + 8);
    }
}

static void other(char *object) {
    WRITE(object);
}

int main(void) {
    char *object = filled(24, 'o');
    free(opaque(object));
    hot(object);
    other(object);
    return 0;
}
