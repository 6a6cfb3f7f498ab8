/* Correct uses of the signals that the runtime keeps for itself. */
#include "../testing.h"

#include <spawn.h>
#include <sys/signalfd.h>

static char *SHELL[] = {"sh", "-c", "kill -BUS $$; kill -SEGV $$; echo alive", NULL};
static sigset_t bus;
static volatile int handled;

static void count(int number) {
    handled++;
}

static void *take_signal(void *unused) {
    int got = 0;
    CHECK(sigwait(&bus, &got) == 0 && got == SIGBUS);
    return unused;
}

static void send_while_blocked(const char *way) {
    sigset_t pending;
    struct signalfd_siginfo info;
    signal(SIGBUS, count);
    CHECK(sigprocmask(SIG_BLOCK, &bus, NULL) == 0);
    pthread_t taker = is(way, "other-thread") ? start_thread(take_signal, NULL) : 0;
    CHECK(kill(getpid(), SIGBUS) == 0 && !handled);
    if (taker)
        join(taker);
    else
        CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGBUS));
    if (is(way, "sigwait"))
        take_signal(NULL);
    if (is(way, "signalfd"))
        CHECK(read(signalfd(-1, &bus, 0), &info, sizeof info) > 0 && info.ssi_pid == getpid());
    CHECK(sigprocmask(SIG_UNBLOCK, &bus, NULL) == 0 && handled == is(way, "unblock"));
}

static void start_while_ignoring(const char *way) {
    pid_t child = 0;
    signal(SIGBUS, SIG_IGN);
    signal(SIGSEGV, SIG_IGN);
    if (is(way, "exec"))
        execvp("sh", SHELL);
    if (is(way, "system"))
        CHECK(system(SHELL[2]) == 0);
    if (is(way, "popen"))
        CHECK(pclose(popen(SHELL[2], "w")) == 0);
    if (is(way, "spawn"))
        CHECK(posix_spawnp(&child, "sh", NULL, NULL, SHELL, environ) == 0 && !status_of(child));
}

int main(int argc, char **argv) {
    sigaddset(&bus, SIGBUS);
    if (strstr("exec system popen spawn", argv[1]))
        start_while_ignoring(argv[1]);
    else
        send_while_blocked(argv[1]);
    return 0;
}
