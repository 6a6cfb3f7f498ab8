/* One bug, reached by two paths. */
#include <stdlib.h>
#include <string.h>

static int stale_value(void) {
    volatile int *value = malloc(sizeof *value);
    free((void *)value);
    return *value;
}

static void job(void) {
    stale_value();
}

static void by_way_of_a_helper(void) {
    job();
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "direct") == 0)
        job();
    else
        by_way_of_a_helper();
}
