/* The object is still locked in memory when it is freed. */
#include "../testing.h"

int main(int argc, char **argv) {
    size_t size = strtoul(argv[1], NULL, 10);
    char *secret = malloc(size); /* ALLOC */
    CHECK(mlock(secret, size) == 0);
    free(opaque(secret)); /* FREE */
    READ(secret + 8);     /* USE */
    return 0;
}
