/* Ends in the way that its argument names. Without one it is a correct program. */
#include <stdlib.h>
#include <string.h>

static volatile char sink;

static void read_stale(void) {
    char *text = malloc(16);
    free(text);
    sink = text[1];
}

static void write_stale(void) {
    char *text = malloc(16);
    free(text);
    text[2] = 0;
}

static void overrun(void) {
    char *text = malloc(20);
    memset(text, 'x', 21);
    free(text);
}

static void crash(void) {
    sink = *(volatile char *)NULL;
}

int main(int argc, char **argv) {
    for (int i = 0; i < 2000; i++)
        free(malloc(16));
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "read") == 0)
            read_stale();
        if (strcmp(argv[i], "write") == 0)
            write_stale();
        if (strcmp(argv[i], "overrun") == 0)
            overrun();
        if (strcmp(argv[i], "crash") == 0)
            crash();
    }
    return 0;
}
