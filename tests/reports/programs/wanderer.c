/* Leaves its directory, then has a bug if its input starts with 'x'. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    if (chdir("/") != 0 || getchar() != 'x')
        return 0;
    volatile int *value = malloc(sizeof *value);
    free((void *)value);
    return *value; /* USE */
}
