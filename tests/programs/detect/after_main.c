/* The bug is in a destructor, when the process is all but gone. */
#include "../testing.h"

static char *object;

__attribute__((destructor)) static void say_goodbye(void) {
    READ(object + 8); /* USE */
}

int main(void) {
    object = malloc(24);  /* ALLOC */
    free(opaque(object)); /* FREE */
    return 0;
}
