/* A project's test. It reads an evicted entry, unless FIXED is set. */
#include <stdio.h>
#include <stdlib.h>

static volatile int sink;

static void look_up_evicted(void) {
    int *entry = calloc(1, sizeof *entry);
    sink = *entry;
    free(entry);
    if (getenv("FIXED") == NULL)
        sink = *entry; /* USE */
}

int main(void) {
    puts("started");
    fflush(stdout);
    look_up_evicted();
    return 0;
}
