/* Starts itself, in the way named, without the variables that it was given. The copy has a bug. */
#include "../bug.h"

#include <spawn.h>
#include <sys/syscall.h>
#include <wordexp.h>

static void exec_with(const char *way, char *self, char **variables) {
    char *arguments[] = {self, (char *)way, "again", NULL};
    pid_t child = 0;
    if (is(way, "execve")) {
        execve(self, arguments, variables);
    } else if (is(way, "execve-null")) {
        execve(self, arguments, NULL);
    } else if (is(way, "execle")) {
        execle(self, self, way, "again", NULL, variables);
    } else if (is(way, "execvpe")) {
        execvpe(self, arguments, variables);
    } else if (is(way, "fexecve")) {
        fexecve(open(self, O_RDONLY), arguments, variables);
    } else if (is(way, "execveat")) {
        execveat(AT_FDCWD, self, arguments, variables, 0);
    } else if (is(way, "posix_spawn")) {
        posix_spawn(&child, self, NULL, NULL, arguments, variables);
        exit(status_of(child));
    } else if (is(way, "posix_spawnp")) {
        posix_spawnp(&child, self, NULL, NULL, arguments, variables);
        exit(status_of(child));
    }
}

static void exec_after_clearenv(const char *way, char *self) {
    char *arguments[] = {self, (char *)way, "again", NULL};
    char *command = NULL;
    CHECK(asprintf(&command, "'%s' %s again", self, way) > 0);
    clearenv();
    if (is(way, "execv")) {
        execv(self, arguments);
    } else if (is(way, "execvp")) {
        execvp(self, arguments);
    } else if (is(way, "execl")) {
        execl(self, self, way, "again", NULL);
    } else if (is(way, "execlp")) {
        execlp(self, self, way, "again", NULL);
    } else if (is(way, "system")) {
        exit(WEXITSTATUS(system(command)));
    } else if (is(way, "popen")) {
        exit(WEXITSTATUS(pclose(popen(command, "r"))));
    } else if (is(way, "SYS_execve")) {
        syscall(SYS_execve, self, arguments, NULL);
    } else if (is(way, "wordexp")) {
        CHECK(asprintf(&command, "$(%s)", command) > 0);
        exit(wordexp(command, &(wordexp_t){0}, 0));
    }
}

int main(int argc, char **argv) {
    if (argc > 2) {
        use_after_free();
        return 0;
    }
    exec_with(argv[1], argv[0], (char *[]){"LD_PRELOAD=libm.so.6", "ONLY=this", NULL});
    exec_after_clearenv(argv[1], argv[0]);
    return 1;
}
