/* A close callback frees what a timer still uses. */
#include <stdlib.h>
#include <uv.h>

static uv_timer_t ticker;
static uv_async_t waker;
static int *session;

static void on_tick(uv_timer_t *timer) {
    (void)timer;
    ++*session; /* USE */
}

static void on_close(uv_handle_t *handle) {
    (void)handle;
    free(session); /* FREE */
    uv_timer_start(&ticker, on_tick, 0, 0);
}

static void on_wake(uv_async_t *handle) {
    uv_close((uv_handle_t *)handle, on_close);
}

int main(void) {
    uv_loop_t *loop = uv_default_loop();
    session = calloc(1, sizeof *session);
    uv_timer_init(loop, &ticker);
    uv_async_init(loop, &waker, on_wake);
    uv_async_send(&waker);
    return uv_run(loop, UV_RUN_DEFAULT);
}
