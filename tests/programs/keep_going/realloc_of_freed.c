/* realloc of a freed object gives a new one that works. */
#include "../testing.h"

int main(void) {
    char *stale = filled(24, 'o');
    free(opaque(stale));
    char *owner = filled(24, 'n');
    char *grown = opaque(realloc(stale, 100));
    CHECK(grown != NULL && READ(grown) != 'n');
    memset(grown, 'g', 100);
    CHECK(all_bytes_are(owner, 'n', 24));
    free(grown);
    free(owner);
    puts("reached the end");
    return 0;
}
