/* A thread that waits in a wrapped call can still be cancelled, and its clean-up runs. */
#include "../testing.h"

static int silent_pipe[2];

static void clean_up(void *cleaned) {
    *(bool *)cleaned = true;
}

static void *wait_for_input(void *cleaned) {
    char byte = 0;
    pthread_cleanup_push(clean_up, cleaned);
    read(silent_pipe[0], &byte, 1);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    bool cleaned = false;
    CHECK(pipe(silent_pipe) == 0);
    pthread_t thread = start_thread(wait_for_input, &cleaned);
    pthread_cancel(thread);
    CHECK(join(thread) == PTHREAD_CANCELED && cleaned);
    return 0;
}
