/* A thousand pointers to one freed object. */
#include "../testing.h"

int main(void) {
    static char *watchers[1000];
    char *object = malloc(24);
    for (size_t i = 0; i < COUNT(watchers); i++) {
        watchers[i] = object;
    }
    free(opaque(object));
    READ(watchers[0]);
    return 0;
}
