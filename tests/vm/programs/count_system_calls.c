/* Traces a child, and prints its system calls in 100 known ones and in N mallocs and frees. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* One system call, which the tracer sees as a signal. */
static void mark(pid_t self) {
    syscall(SYS_kill, self, SIGWINCH);
}

static void work(long pairs) {
    pid_t self = getpid();

    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    mark(self);
    for (int i = 0; i < 100; i++)
        getppid();
    mark(self);
    for (long i = 0; i < pairs; i++)
        free(malloc(16 + i % 100));
    mark(self);
}

static long calls_until_mark(pid_t child) {
    long stops = 0;
    int status = 0;

    for (;;) {
        ptrace(PTRACE_SYSCALL, child, NULL, NULL);
        if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
            exit(1);
        if (WSTOPSIG(status) == SIGWINCH)
            return stops / 2 - 1;
        stops++;
    }
}

int main(int argc, char **argv) {
    pid_t child = fork();

    if (child == 0) {
        work(strtol(argv[1], NULL, 10));
        return 0;
    }
    waitpid(child, NULL, 0);
    printf("%ld\n", calls_until_mark(child));
    printf("%ld\n", calls_until_mark(child));
    ptrace(PTRACE_DETACH, child, NULL, NULL);
    waitpid(child, NULL, 0);
    return 0;
}
