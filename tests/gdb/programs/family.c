/* Three workers, of which the second uses a freed object.
 *
 * `own`: one that it freed itself. `inherited`: one freed before the fork. `none`: there is no bug.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct task {
    long worker;
};

static void *idle(void *argument) {
    pause();
    return argument;
}

static int work(long worker, const char *bug, struct task *inherited) {
    struct task *task = malloc(sizeof *task);
    task->worker = worker;
    free(task); /* FREE IN CHILD */
    struct task *dangling = strcmp(bug, "own") == 0 ? task : inherited;
    if (worker == 2 && strcmp(bug, "none") != 0)
        return (int)dangling->worker; /* USE */
    return 0;
}

int main(int argc, char **argv) {
    /* With a thread and an open file, libc touches the heap in the child before any handler. */
    pthread_t thread;
    pthread_create(&thread, NULL, idle, fopen("/dev/null", "r"));
    struct task *early = malloc(sizeof *early);
    free(early); /* FREE IN PARENT */
    for (long worker = 1; worker <= 3; worker++) {
        int status = 0;
        if (fork() == 0)
            _exit(work(worker, argv[argc - 1], early));
        wait(&status);
        dprintf(STDOUT_FILENO, "worker %ld: %d\n", worker, WEXITSTATUS(status));
    }
    return 0;
}
