/* A use-after-free: a timer outlives the session that it was set for.
 *
 * Natively this logs the wrong user, as Bob's session has taken the place of Alice's. */
#include <stdio.h>
#include <stdlib.h>

struct session {
    long socket;
    long user_id;
    long last_seen;
};

struct timer {
    long deadline;
    void (*fire)(struct session *);
    struct session *session;
};

static struct timer pending_timer;

static struct session *open_session(long socket, long user_id) {
    struct session *session = malloc(sizeof *session); /* ALLOC */
    if (session == NULL)
        abort();
    *session = (struct session){.socket = socket, .user_id = user_id};
    return session;
}

/* The fix: cancel pending_timer here if it is this session's. */
static void close_session(struct session *session) {
    free(session); /* FREE */
}

static void on_timeout(struct session *session) {
    printf("user %ld timed out\n", session->user_id); /* USE */
}

int main(void) {
    struct session *alice = open_session(4, 1001);
    pending_timer = (struct timer){.deadline = 30, .fire = on_timeout, .session = alice};
    close_session(alice);

    struct session *bob = open_session(5, 1002);
    pending_timer.fire(pending_timer.session);
    close_session(bob);
    return 0;
}
