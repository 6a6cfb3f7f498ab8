/* Prints the page faults that it takes to write to many live objects, after a few were freed. */
#include "../testing.h"

enum {
    OBJECTS = 60000,
    /* The first ones are in spans that are still growing. */
    EARLY = 40000,
    FREED_ONE_IN = 200
};

int main(void) {
    static char *objects[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i] = filled(16, 1);
    }
    for (size_t i = EARLY; i < OBJECTS; i += FREED_ONE_IN) {
        free(objects[i]);
        objects[i] = NULL;
    }
    long before = page_faults();
    for (size_t i = EARLY; i < OBJECTS; i++) {
        if (objects[i]) {
            WRITE(objects[i]);
        }
    }
    printf("%ld\n", page_faults() - before);
    return 0;
}
