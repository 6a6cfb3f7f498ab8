/* Frees a pointer that points to no memory at all. */
#include "../testing.h"

int main(void) {
    free(opaque((void *)0xdeadbeefdeadbee0)); /* USE */
    return 0;
}
