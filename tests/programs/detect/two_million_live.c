/* Uses the one freed object among two million live ones. */
#include "../testing.h"

int main(void) {
    static long *objects[2 * 1000 * 1000];
    const size_t victim = COUNT(objects) - 1000;
    for (size_t i = 0; i < COUNT(objects); i++) {
        objects[i] = malloc(24); /* ALLOC */
        *objects[i] = (long)i;
    }
    free(opaque(objects[victim])); /* FREE */
    for (size_t i = 0; i < COUNT(objects); i++) {
        CHECK(i == victim || *objects[i] == (long)i);
    }
    READ(opaque(objects[victim]) + 8); /* USE */
    return 0;
}
