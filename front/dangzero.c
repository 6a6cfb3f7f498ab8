/* The `dangzero` executable: notes what Python is about to forget, and starts the real CLI.
 *
 * Python ignores SIGPIPE and SIGXFSZ before it runs any of our code. The program must inherit
 * them as they were, and under systemd or a CI runner SIGPIPE is often ignored already.
 *
 * With -DFRONT='"--front=NAME"' this is dangzero-NAME, which takes another tool's command line. The
 * name is built in, so a link to it may be called anything. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_OUR_FAILURE = 125
};

/* The console script that pip installs beside this file. */
static const char CLI_NAME[] = "dangzero-python";

/* dangzero_cli/launch/environment.py reads the variable, and keeps it from the program. */
static void note_if_ignored(int number, const char *variable) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        setenv(variable, "1", 1);
}

#ifndef FRONT
#define FRONT NULL
#endif

static void start_cli(const char *path, int count, char **given) {
    char *front = FRONT;
    char *arguments[count + 2];
    arguments[0] = given[0];
    arguments[1] = front;
    memcpy(arguments + 2, given + 1, count * sizeof *given);
    execv(path, front ? arguments : given);
}

int main(int argc, char **argv) {
    note_if_ignored(SIGPIPE, "DANGZERO_IGNORED_SIGPIPE");
    note_if_ignored(SIGXFSZ, "DANGZERO_IGNORED_SIGXFSZ");

    /* Python would abort. */
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0 && S_ISDIR(input.st_mode)) {
        fputs("dangzero: error: standard input is a directory\n"
              "  Redirect it in a shell of the program's: dangzero run sh -c './prog <DIR'\n",
              stderr);
        return EXIT_OUR_FAILURE;
    }

    char path[PATH_MAX + sizeof CLI_NAME] = "";
    if (readlink("/proc/self/exe", path, PATH_MAX - 1) < 0) {
        perror("dangzero: error: /proc must be mounted");
        return EXIT_OUR_FAILURE;
    }
    memcpy(strrchr(path, '/') + 1, CLI_NAME, sizeof CLI_NAME);
    start_cli(path, argc, argv);
    fprintf(stderr, "dangzero: error: cannot start %s: %m\n  Install dangzero again.\n", path);
    return EXIT_OUR_FAILURE;
}
