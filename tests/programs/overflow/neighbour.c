/* The overrun object is never freed and the process never runs its exit handlers. */
#include "../testing.h"

int main(void) {
    static char *objects[3000];
    const size_t victim = COUNT(objects) / 2;
    for (size_t i = 0; i < COUNT(objects); i++) {
        objects[i] = malloc(24); /* ALLOC */
    }
    opaque(objects[victim])[24] = '\0';
    for (size_t i = 0; i < COUNT(objects); i++) {
        if (i != victim) {
            free(objects[i]);
        }
    }
    _exit(0);
}
