/* An idle callback frees what a timeout still uses. GLib's headers are not needed for so little. */
#include <stdlib.h>

unsigned g_idle_add(int (*callback)(void *), void *data);
unsigned g_timeout_add(unsigned milliseconds, int (*callback)(void *), void *data);
int g_main_context_iteration(void *context, int may_block);

static int on_tick(void *session) {
    ++*(int *)session; /* USE */
    exit(0);
}

static int on_close(void *session) {
    g_timeout_add(0, on_tick, session);
    free(session); /* FREE */
    return 0;
}

int main(void) {
    g_idle_add(on_close, calloc(1, sizeof(int)));
    for (;;)
        g_main_context_iteration(NULL, 1);
}
