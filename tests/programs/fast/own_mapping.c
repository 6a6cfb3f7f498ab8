/* A private mapping over part of an object keeps its contents through the batches of its view. */
#include "../testing.h"

enum {
    OBJECTS = 4000,
    BYTES = 11000
};

int main(void) {
    static char *objects[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++)
        objects[i] = filled(BYTES, 1);
    char *page = objects[OBJECTS - 40] + PAGE - (uintptr_t)objects[OBJECTS - 40] % PAGE;
    objects[OBJECTS - 40] = NULL;
    for (size_t i = 0; i < OBJECTS; i++) {
        free(objects[i]);
        if (i == OBJECTS - 45) {
            int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
            CHECK(mmap(page, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0) == page);
            memset(page, 2, PAGE);
        }
    }
    usleep(1);
    CHECK(all_bytes_are(page, 2, PAGE));
    return 0;
}
