/* Runs off the end of a live object, whose neighbours were all freed, onto the next page. */
#include "../testing.h"

static char *allocate_victim(void) {
    return opaque(malloc(24)); /* ALLOC */
}

int main(void) {
    static char *others[1000];
    char *object = NULL;
    for (size_t i = 0; i < COUNT(others); i++) {
        others[i] = malloc(24);
        if (i == COUNT(others) / 2) {
            object = allocate_victim();
        }
    }
    for (size_t i = 0; i < COUNT(others); i++) {
        free(others[i]);
    }
    for (size_t i = 0; i < 2 * PAGE; i++) {
        READ(object + i); /* USE */
    }
    return 0;
}
