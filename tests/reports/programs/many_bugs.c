/* One bug of each kind, for --keep-going. Three of them share the free in close_session. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct session {
    long socket;
    long user_id;
    long last_seen;
};

static struct session *pending_timer;
static struct session **timer_wheel;
static volatile long sink;

static struct session *open_session(void) {
    struct session *session = malloc(sizeof *session); /* ALLOC */
    session->user_id = 42;
    return session;
}

static void *close_session(void *session) {
    free(session); /* FREE */
    return NULL;
}

static void log_user(const struct session *session) {
    sink = session->user_id; /* USE */
}

static void handle_logout(void) {
    struct session *session = open_session();
    close_session(session); /* CALL THAT FREES */
    for (int i = 0; i < 3; i++)
        log_user(session); /* CALL THAT USES */
}

static void on_timeout(void) {
    pending_timer->last_seen = 0; /* USE IN OTHER THREAD */
}

static void expire_in_background(void) {
    pthread_t reaper;
    pending_timer = open_session();
    timer_wheel = calloc(8, sizeof(struct session *)); /* HOLDER */
    timer_wheel[2] = pending_timer;
    pthread_create(&reaper, NULL, close_session, pending_timer);
    pthread_join(reaper, NULL);
    for (int i = 0; i < 1200; i++)
        free(malloc(16));
    on_timeout();
}

static void shut_down(void) {
    struct session *session = open_session();
    close_session(session);
    free(session); /* SECOND FREE */
}

static void copy_name(void) {
    char *name = malloc(strlen("anonymous"));
    strcpy(name, "anonymous");
    free(name);
}

static void release_scratch(void) {
    char scratch[32];
    char *volatile buffer = scratch;
    free(buffer);
}

static void lose_banners(void) {
    for (int i = 0; i < 10; i++)
        sink = malloc(100) != NULL; /* LEAK */
}

int main(void) {
    lose_banners();
    handle_logout();
    expire_in_background();
    shut_down();
    copy_name();
    release_scratch();
    return 0;
}
