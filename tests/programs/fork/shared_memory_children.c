/* Children that share the parent's memory until they exec must go on sharing it. */
#include "../testing.h"

#include <sched.h>
#include <spawn.h>

static int mark(void *object) {
    WRITE(object);
    return 0;
}

int main(void) {
    char *object = filled(24, 0);
    char *stack = malloc(16 * KIB);
    CHECK(status_of(clone(mark, stack + 16 * KIB, CLONE_VM | CLONE_VFORK | SIGCHLD, object)) == 0);
    CHECK(READ(object) == 'w');

    char *arguments[] = {strdup("/bin/echo"), strdup("spawned"), NULL};
    pid_t child = vfork();
    if (child == 0) {
        execv(arguments[0], arguments);
        _exit(1);
    }
    CHECK(status_of(child) == 0);
    CHECK(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    CHECK(status_of(child) == 0);
    CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, arguments, environ) == ENOENT);
    CHECK(WEXITSTATUS(system("exit 3")) == 3);

    FILE *pipe = popen("echo piped", "r");
    fputs(fgets(object, 24, pipe), stdout);
    return pclose(pipe);
}
