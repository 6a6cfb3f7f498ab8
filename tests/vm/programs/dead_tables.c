/* Frees many objects, and prints how its page tables grew. The pointers that it keeps stop the
 * reclaimer from using any table again, so only freeing the tables can keep them few. */
#include <stdio.h>
#include <stdlib.h>

enum {
    OBJECTS = 400000,
    WARM_UP = 150000,
    KEEP_EVERY = 64
};

static char *dangling[OBJECTS / KEEP_EVERY];

static long page_table_kib(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kib = -1;

    while (fgets(line, sizeof line, status))
        sscanf(line, "VmPTE: %ld", &kib);
    fclose(status);
    return kib;
}

int main(void) {
    long before = 0;

    for (int i = 0; i < OBJECTS; i++) {
        if (i == WARM_UP)
            before = page_table_kib();
        char *object = malloc(24); /* ALLOC */
        dangling[i / KEEP_EVERY] = object;
        free(object); /* FREE */
    }
    printf("%d %ld\n", OBJECTS - WARM_UP, page_table_kib() - before);
    fflush(stdout);
    return *dangling[OBJECTS / KEEP_EVERY / 2]; /* USE */
}
