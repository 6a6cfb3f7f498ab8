/* One task frees a connection, and a later one uses it. */
#include <stdlib.h>

static int *connection;

static void on_close(void) {
    free(connection); /* FREE */
}

static void on_tick(void) {
    ++*connection; /* USE */
}

static void on_read(void) {
    --*connection;
}

static void take_turns(void (**task)(void)) {
    for (; *task; task++)
        (*task)();
}

int main(int argc, char **argv) {
    (void)argv;
    connection = malloc(sizeof *connection);
    if (argc > 2)
        take_turns((void (*[])(void)){on_close, on_close, NULL});
    take_turns((void (*[])(void)){on_close, on_tick, argc > 1 ? on_read : NULL, NULL});
    return 0;
}
