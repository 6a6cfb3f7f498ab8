/* Prints the memory in use with many objects live, after most of them are replaced, and after all
 * are freed. One in eight stays put throughout the replacing, so that no page becomes free. */
#include "../memory_use.h"

enum {
    SIZE = 200
};

static char *objects[400 * 1000];

int main(void) {
    for (size_t i = 0; i < COUNT(objects); i++) {
        objects[i] = filled(SIZE, 'a');
    }
    printf("%ld\n", memory_kib());

    for (size_t round = 1; round <= 4; round++) {
        for (size_t i = 0; i < COUNT(objects); i++) {
            if (i % 8 != 0 && i % 8 != round) {
                free(objects[i]);
                objects[i] = filled(SIZE, 'b');
            }
        }
    }
    printf("%ld\n", memory_kib());

    for (size_t i = 0; i < COUNT(objects); i++) {
        free(objects[i]);
        objects[i] = NULL;
    }
    churn(COUNT(objects), SIZE);
    printf("%ld\n", memory_kib());
    return 0;
}
