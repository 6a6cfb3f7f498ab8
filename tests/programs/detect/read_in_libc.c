/* Has libc read a freed string that libc allocated. */
#include "../testing.h"

int main(void) {
    char *name = strdup(opaque("a name of some length")); /* ALLOC */
    free(opaque(name));                                   /* FREE */
    printf("hello, %s!\n", name);                         /* USE */
    return 0;
}
