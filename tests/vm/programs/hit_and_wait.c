/* Uses a freed object, waits for a line of input, and uses it nine times more. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    volatile char *object = malloc(24); /* ALLOC */

    free((void *)object); /* FREE */
    for (int i = 0; i < 10; i++) {
        if (i == 1)
            getchar();
        (void)*object; /* USE */
    }
    return 0;
}
