/* Allocates until the limit on its address space says no, and recovers. Prints the MiB it got. */
#include "../testing.h"

int main(int argc, char **argv) {
    size_t size = strtoul(argv[1], NULL, 10);
    void **last = NULL;
    size_t total = 0;
    for (void **object; (object = malloc(size)) != NULL; last = object) {
        *object = last;
        total += size;
    }
    CHECK(errno == ENOMEM);
    while (last != NULL) {
        void **previous = *last;
        free(last);
        last = previous;
    }
    free(filled(size, 'x'));
    printf("%zu\n", total / MIB);
    return 0;
}
