/* A daemon keeps its heap, and uses an object that was freed before it detached. */
#include "../testing.h"

int main(void) {
    char *settings = filled(100, 's');
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */

    int alive[2];
    CHECK(pipe(alive) == 0);
    if (fork() != 0) {
        char byte = 0;
        close(alive[1]);
        return (int)read(alive[0], &byte, 1);
    }
    CHECK(daemon(0, 0) == 0);
    CHECK(all_bytes_are(settings, 's', 100));
    READ(object + 8); /* USE */
    return 0;
}
