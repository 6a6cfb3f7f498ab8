/* Correct ways of starting a program that a wrapper could get wrong. */
#include "../testing.h"

#include <sched.h>
#include <setjmp.h>

static int exec_true(void *searches) {
    char *arguments[] = {"true", NULL};
    return searches ? execvp("true", arguments) : execv("/bin/true", arguments);
}

/* As googletest's death tests do. Link with -z now: lazy binding needs more stack than this. */
static void exec_on_small_stack(int flags, bool searches) {
    char *low = mmap(NULL, 17 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(low + 16 * PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    CHECK(status_of(clone(exec_true, low + 17 * PAGE, flags | SIGCHLD, (void *)searches)) == 0);
}

static void *wait_for_shell(void *unused) {
    system("kill -USR1 $PPID; exec sleep 5");
    return unused;
}

static NOINLINE void scribble_on_stack(void) {
    char bytes[64 * KIB];
    opaque(memset(bytes, 0x55, sizeof bytes));
}

static jmp_buf back;

static void jump_back(int number) {
    longjmp(back, number);
}

static void leave_system(const char *way) {
    sigset_t started = {{1 << (SIGUSR1 - 1)}};
    int got = 0;
    clearenv();
    setenv("OWN", "1", true);
    if (is(way, "cancelled")) {
        sigprocmask(SIG_BLOCK, &started, NULL);
        pthread_t thread = start_thread(wait_for_shell, NULL);
        sigwait(&started, &got);
        setenv("OWN", "2", true);
        pthread_cancel(thread);
        join(thread);
    } else if (!setjmp(back)) {
        signal(SIGUSR1, jump_back);
        system("kill -USR1 $PPID");
    }
    scribble_on_stack();
    CHECK(!getenv("ABSENT"));
    puts(getenv("OWN"));
}

int main(int argc, char **argv) {
    free(malloc(10));
    if (is(argv[1], "small-stack")) {
        exec_on_small_stack(0, false);
        exec_on_small_stack(0, true);
        exec_on_small_stack(CLONE_VM | CLONE_VFORK, false);
    } else if (is(argv[1], "restored")) {
        clearenv();
        CHECK(system("true") == 0 && pclose(popen("true", "r")) == 0 && !environ);
    } else {
        leave_system(argv[1]);
    }
    return 0;
}
