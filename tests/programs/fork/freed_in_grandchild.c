/* A grandchild frees an object that it inherited, and uses it. */
#include "../testing.h"

static void continue_in_child(void) {
    pid_t child = fork();
    if (child != 0) {
        _exit(status_of(child));
    }
}

int main(void) {
    char *object = malloc(24); /* ALLOC */
    continue_in_child();
    churn(1000, 24);
    continue_in_child();
    free(opaque(object)); /* FREE */
    READ(object + 8);     /* USE */
    return 0;
}
