/* The kernel's library writes the answer itself, with no system call. */
#include "../testing.h"

#include <time.h>

int main(void) {
    time_t *now = malloc(sizeof *now); /* ALLOC */
    free(opaque(now));                 /* FREE */
    time(now);                         /* USE */
    return 0;
}
