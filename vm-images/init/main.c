/* The guest's init. It runs one job for the CLI, relays what goes in and out, and stops. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "channel.h"
#include "clock.h"
#include "descriptors.h"
#include "fail.h"
#include "filesystem.h"
#include "job.h"
#include "journal.h"
#include "stream.h"
#include "system.h"

enum {
    HEARTBEAT_MILLISECONDS = 1000,
    /* For children that are about to finish, such as the far end of a pipe. */
    GRACE_MILLISECONDS = 2000,
};

struct relay {
    int port;
    int child_signals;
    pid_t program;
    bool ended;
    int status;
    int64_t heartbeat_at;
    int64_t sync_at;
};

static void receive(const struct relay *relay) {
    struct message message = channel_receive();
    uint16_t port = 0;

    switch (message.kind) {
    case MESSAGE_SIGNAL:
        kill(relay->program, (int)message.number);
        break;
    case MESSAGE_GROUP_SIGNAL:
        kill(-relay->program, (int)message.number);
        break;
    case MESSAGE_WINDOW:
        descriptors_receive(&message, 0);
        break;
    case MESSAGE_CONNECT:
        memcpy(&port, message.bytes, sizeof port);
        stream_connect(message.number, port);
        break;
    default:
        stream_receive(&message);
    }
}

static void reap(struct relay *relay) {
    struct signalfd_siginfo signal;
    int status = 0;

    need(read(relay->child_signals, &signal, sizeof signal) > 0, "signalfd");
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (child != relay->program || relay->ended)
            continue;
        if (WIFSTOPPED(status)) {
            channel_send(MESSAGE_STOPPED, WSTOPSIG(status), NULL, 0);
        } else {
            relay->ended = true;
            relay->status = status;
        }
    }
}

/* Waits for something to do, and does it. */
static void step(struct relay *relay) {
    struct pollfd fds[] = {{relay->port, POLLIN, 0}, {relay->child_signals, POLLIN, 0}};
    int64_t now = now_milliseconds();

    if (now >= relay->heartbeat_at) {
        channel_send(MESSAGE_HEARTBEAT, 0, NULL, 0);
        system_end_thrashing();
        relay->heartbeat_at = now + HEARTBEAT_MILLISECONDS;
    }
    if (now >= relay->sync_at)
        relay->sync_at = now + journal_sync();
    streams_poll(fds, 2, (int)(MIN(relay->heartbeat_at, relay->sync_at) - now));
    if (fds[0].revents)
        receive(relay);
    if (fds[1].revents)
        reap(relay);
}

static void finish(struct relay *relay) {
    int64_t deadline = now_milliseconds() + GRACE_MILLISECONDS;

    while (system_has_survivors() && now_milliseconds() < deadline)
        step(relay);
    system_end_survivors();
    streams_drain();
    while (!streams_drained())
        step(relay);
    journal_sync();
    descriptors_finish();
    filesystem_finish();
    channel_send(MESSAGE_EXIT, relay->status, NULL, 0);
}

/* Blocks every signal, as the program may send its parent any. */
static int watch_children(void) {
    sigset_t signals;

    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    prctl(PR_SET_CHILD_SUBREAPER, 1L);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static _Noreturn void serve(void) {
    struct relay relay = {.child_signals = watch_children()};
    struct job job;

    setsid();
    filesystem_init();
    system_check_ring0();
    system_init();
    relay.port = channel_open();
    channel_send(MESSAGE_HELLO, 0, NULL, 0);
    job_receive(&job);
    relay.program = job_start(&job);
    while (!relay.ended)
        step(&relay);
    finish(&relay);
    /* Stopping now could lose what is still in the port. The CLI ends the machine. */
    for (;;)
        channel_receive();
}

int main(void) {
    /* The kernel ignores Ctrl-Z for a job whose parent is process 1, so a child does the work. */
    pid_t relay = fork();

    if (relay == 0)
        serve();
    waitpid(relay, NULL, 0);
    need(false, "the relay was killed");
}
