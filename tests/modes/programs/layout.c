/* Each object has a page to itself, far from the others, at a random place and offset. */
#include "../../programs/testing.h"

enum {
    OBJECTS = 400
};

static int compare(const void *a, const void *b) {
    return (*(char *const *)a > *(char *const *)b) - (*(char *const *)a < *(char *const *)b);
}

static void examine(size_t size) {
    char *objects[OBJECTS];
    bool offsets[PAGE] = {0};
    size_t rises = 0, distinct = 0;
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i] = malloc(size);
        rises += i && objects[i] > objects[i - 1];
        distinct += !offsets[(uintptr_t)objects[i] % PAGE];
        offsets[(uintptr_t)objects[i] % PAGE] = true;
    }
    CHECK(rises > OBJECTS / 4 && rises < OBJECTS / 4 * 3);
    CHECK(distinct > 64);
    printf("%p\n", (void *)objects[0]);
    qsort(objects, OBJECTS, sizeof *objects, compare);
    for (size_t i = 1; i < OBJECTS; i++) {
        CHECK(objects[i] - (objects[i - 1] + size) >= 3 * PAGE);
    }
}

int main(void) {
    examine(24);
    examine(2000);
    return 0;
}
