/* The bug happens after libc has blocked or ignored SIGSEGV for the program, in the way named. */
#include "../bug.h"

#include <setjmp.h>
#include <sys/syscall.h>

int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static sigjmp_buf back;

static void jump_back(int number) {
    siglongjmp(back, number);
}

static void in_handler(int number) {
    use_dangling();
}

static bool is_blocked(int number) {
    sigset_t mask;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
    return sigismember(&mask, number);
}

/* As test frameworks and checks of the processor do. */
static void probe(bool saves_mask) {
    signal(SIGSEGV, jump_back);
    if (!sigsetjmp(back, saves_mask))
        READ(8);
    signal(SIGSEGV, SIG_DFL);
}

/* The handler runs with the mask that sigpause put in place: all but its own signal. */
static void pause_with_all_blocked(void) {
    int sigpause_bsd(int mask) __asm__("sigpause");
    signal(SIGUSR1, in_handler);
    sighold(SIGUSR1);
    raise(SIGUSR1);
    sigpause_bsd(~(1 << (SIGUSR1 - 1)));
}

int main(int argc, char **argv) {
    const char *way = argv[1];
    allocate_and_free();
    if (is(way, "longjmp")) {
        probe(false);
    } else if (is(way, "siglongjmp")) {
        probe(true);
        probe(true);
        CHECK(!is_blocked(SIGSEGV));
        probe(false);
        CHECK(is_blocked(SIGSEGV) && !is_blocked(SIGSTKFLT));
    } else if (is(way, "in-handler")) {
        signal(SIGSEGV, in_handler);
        READ(8);
    } else if (is(way, "sighold")) {
        CHECK(sighold(SIGSEGV) == 0 && is_blocked(SIGSEGV));
        CHECK(sigrelse(SIGSEGV) == 0 && !is_blocked(SIGSEGV) && sighold(SIGSEGV) == 0);
    } else if (is(way, "sigset")) {
        CHECK(sigset(SIGSEGV, SIG_HOLD) == SIG_DFL && is_blocked(SIGSEGV));
    } else if (is(way, "sigignore")) {
        CHECK(sigignore(SIGSEGV) == 0 && sigignore(SIGBUS) == 0);
    } else if (is(way, "__sigaction")) {
        CHECK(__sigaction(SIGSEGV, &(struct sigaction){.sa_handler = SIG_IGN}, NULL) == 0);
    } else if (is(way, "sigpause")) {
        pause_with_all_blocked();
    } else if (is(way, "sigwait")) {
        sigset_t faults = {{1 << (SIGSEGV - 1)}};
        int got = 0;
        CHECK(sigprocmask(SIG_BLOCK, &faults, NULL) == 0 && kill(getpid(), SIGSEGV) == 0);
        CHECK(sigwait(&faults, &got) == 0 && got == SIGSEGV);
    }
    use_dangling();
    return 0;
}
