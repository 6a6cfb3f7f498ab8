/* Opens a file by a name that was freed. */
#include "../testing.h"

int main(void) {
    char *path = strdup(opaque("/dev/null")); /* ALLOC */
    free(opaque(path));                       /* FREE */
    open(path, O_RDONLY);                     /* USE */
    return 0;
}
