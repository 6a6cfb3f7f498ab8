/* A loop that calls its handlers by name. */
#include <stdlib.h>

static int *connection;

static void on_close(void) {
    free(connection); /* FREE */
}

static void on_tick(void) {
    ++*connection; /* USE */
}

static void handle(char event) {
    if (event == 't')
        on_tick();
    else
        on_close();
}

int main(void) {
    connection = calloc(1, sizeof *connection);
    for (const char *event = "tct"; *event; event++)
        handle(*event);
    return 0;
}
