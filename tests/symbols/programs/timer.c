/* A timer outlives its session. */
#include <stdlib.h>

#define APART __attribute__((noinline))

struct session {
    long id;
    volatile int user;
};

struct timer {
    long deadline, interval;
    struct session *volatile session;
} pending_timer;

volatile int events;

APART void open_session(void) {
    pending_timer.session = malloc(sizeof(struct session)); /* ALLOC */
    events++;
}

APART void close_session(void) {
    static struct session *volatile last_closed;
    last_closed = pending_timer.session;
    free(pending_timer.session); /* FREE */
    events++;
}

static inline __attribute__((always_inline)) int user_of(struct session *session) {
    return session->user; /* USE */
}

static APART void on_timeout(void) {
    events += user_of(pending_timer.session); /* INLINED */
}

int main(void) {
    open_session();
    close_session();
    on_timeout(); /* TIMEOUT */
    return 0;
}
