/* Prints the signal mask as the program, its thread and its child see it. */
#include "../testing.h"

#include <setjmp.h>

static void *show_mask(void *who) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    dprintf(STDOUT_FILENO, "%s: SEGV %d, BUS %d, TRAP %d, TERM %d\n", (char *)who,
            sigismember(&mask, SIGSEGV), sigismember(&mask, SIGBUS), sigismember(&mask, SIGTRAP),
            sigismember(&mask, SIGTERM));
    return NULL;
}

int main(int argc, char **argv) {
    if (argc > 1) {
        show_mask("after exec");
        return 0;
    }
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &old);
    show_mask("blocked");
    join(start_thread(show_mask, "new thread"));
    pid_t child = fork();
    if (child == 0) {
        show_mask("child");
        execl(argv[0], argv[0], "again", NULL);
    }
    CHECK(status_of(child) == 0);
    sigprocmask(SIG_SETMASK, &old, NULL);
    show_mask("restored");

    sigjmp_buf back;
    if (sigsetjmp(back, 1) == 0) {
        sigprocmask(SIG_SETMASK, &all, NULL);
        siglongjmp(back, 1);
    }
    show_mask("after a jump");
    return 0;
}
