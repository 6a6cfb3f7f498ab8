/* Writes a NUL just past the end. Arguments: the size, and what happens to the object next. */
#include "../testing.h"

int main(int argc, char **argv) {
    size_t size = strtoul(argv[1], NULL, 10);
    char *object = malloc(size); /* ALLOC */
    opaque(object)[size] = '\0';
    if (is(argv[2], "free")) {
        free(opaque(object));
    } else if (is(argv[2], "realloc")) {
        opaque(realloc(opaque(object), size + 1));
    } else {
        exit(0);
    }
    _exit(0);
}
