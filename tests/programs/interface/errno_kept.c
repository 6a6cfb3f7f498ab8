/* A call that succeeds leaves errno alone, however much work it had to do. */
#include "../testing.h"

int main(void) {
    static char *objects[2000];
    volatile int *error = &errno;
    for (size_t size = 1; size <= MIB; size *= 4) {
        *error = EDOM;
        size_t count = size < PAGE ? COUNT(objects) : 50;
        for (size_t i = 0; i < count; i++) {
            objects[i] = opaque(realloc(opaque(calloc(1, size)), size + 1));
        }
        CHECK(*error == EDOM);
        for (size_t i = 0; i < count; i++) {
            free(objects[i]);
        }
        CHECK(*error == EDOM);
    }
    return 0;
}
