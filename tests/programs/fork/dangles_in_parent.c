/* Forking must not bring the parent's dead objects back. */
#include "../testing.h"

int main(void) {
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */
    pid_t child = fork();
    if (child == 0) {
        _exit(0);
    }
    CHECK(status_of(child) == 0);
    READ(object + 8); /* USE */
    return 0;
}
