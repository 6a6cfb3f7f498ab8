/* Every way to start a program through libc. */
#include "os/symbols.h"
#include "process/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#define FRAME __builtin_frame_address(0)

/* The address of the description keeps the wrapper's frame alive. */
#define EXEC(how, ...)                                                                             \
    child_exec(                                                                                    \
        &(struct child){__func__, FRAME, .start = (how), .arguments = arguments, __VA_ARGS__})
#define EXEC_PATH(variables)                                                                       \
    EXEC(by_execve, .directory = AT_FDCWD, .path = path, .environment = (variables))
#define EXEC_SEARCHING(variables)                                                                  \
    EXEC(by_execvpe, .directory = AT_FDCWD, .path = file, .searches = true,                        \
         .environment = (variables))

static int by_execve(const struct child *child, char *const *environment) {
    NEXT(execve)(child->path, child->arguments, environment);
    return errno;
}

static int by_execvpe(const struct child *child, char *const *environment) {
    NEXT(execvpe)(child->path, child->arguments, environment);
    return errno;
}

static int by_fexecve(const struct child *child, char *const *environment) {
    NEXT(fexecve)(child->directory, child->arguments, environment);
    return errno;
}

static int by_execveat(const struct child *child, char *const *environment) {
    NEXT(execveat)(child->directory, child->path, child->arguments, environment, child->flags);
    return errno;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
    return EXEC_PATH(environment);
}

EXPORT int execv(const char *path, char *const arguments[]) {
    return EXEC_PATH(environ);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[]) {
    return EXEC_SEARCHING(environment);
}

EXPORT int execvp(const char *file, char *const arguments[]) {
    return EXEC_SEARCHING(environ);
}

EXPORT int fexecve(int file, char *const arguments[], char *const environment[]) {
    return EXEC(by_fexecve, .directory = file, .path = "", .environment = environment);
}

EXPORT int execveat(int directory, const char *path, char *const arguments[],
                    char *const environment[], int flags) {
    return EXEC(by_execveat, .directory = directory, .path = path, .environment = environment,
                .flags = flags);
}

static size_t count_listed(const char *first, va_list rest) {
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(rest, const char *))
        count++;
    return count;
}

/* Declares `arguments`, and leaves `rest` after their NULL. */
#define GATHER_LISTED(first)                                                                       \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    size_t count = count_listed(first, rest);                                                      \
    va_end(rest);                                                                                  \
    char *arguments[count];                                                                        \
    va_start(rest, first);                                                                         \
    for (size_t i = 0; i < count; i++)                                                             \
    arguments[i] = i ? va_arg(rest, char *) : (char *)(first)

EXPORT int execl(const char *path, const char *first, ...) {
    GATHER_LISTED(first);
    va_end(rest);
    return EXEC_PATH(environ);
}

EXPORT int execlp(const char *file, const char *first, ...) {
    GATHER_LISTED(first);
    va_end(rest);
    return EXEC_SEARCHING(environ);
}

EXPORT int execle(const char *path, const char *first, ...) {
    GATHER_LISTED(first);
    char *const *environment = va_arg(rest, char *const *);
    va_end(rest);
    return EXEC_PATH(environment);
}

typedef __typeof__(posix_spawn) spawner;

/* pidfd_spawn came with glibc 2.39. Its callers expect ENOSYS, as from an older kernel. */
static int by_spawning(const struct child *child, char *const *environment) {
    spawner *spawn = (spawner *)child->function;
    return spawn ? spawn(child->process, child->path, child->actions, child->attributes,
                         child->arguments, environment)
                 : ENOSYS;
}

#define SPAWNER(name, is_searching, gives_pid)                                                     \
    EXPORT int name(int *process, const char *path, const posix_spawn_file_actions_t *actions,     \
                    const posix_spawnattr_t *attributes, char *const arguments[],                  \
                    char *const environment[]) {                                                   \
        int unwanted = 0;                                                                          \
        return child_spawn(&(struct child){#name, FRAME, AT_FDCWD, path, is_searching, arguments,  \
                                           environment, by_spawning, 0,                            \
                                           process || !(gives_pid) ? process : &unwanted,          \
                                           NEXT_AS(void *, #name), actions, attributes},           \
                           gives_pid);                                                             \
    }

SPAWNER(posix_spawn, false, true)
SPAWNER(posix_spawnp, true, true)
SPAWNER(pidfd_spawn, false, false)
SPAWNER(pidfd_spawnp, true, false)

EXPORT int system(const char *command) {
    struct shell shell = child_begin_shell("system", command, FRAME, true);
    errno = 0;
    int status = NEXT(system)(command);
    child_end_shell(shell, status != -1 && errno != EAGAIN && errno != ENOMEM && errno != E2BIG);
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode) {
    struct shell shell = child_begin_shell("popen", command, FRAME, true);
    FILE *stream = NEXT(popen)(command, mode);
    child_end_shell(shell, stream != NULL);
    return stream;
}

EXPORT int wordexp(const char *words, wordexp_t *result, int flags) {
    if (flags & WRDE_NOCMD || !(strstr(words, "$(") || strchr(words, '`')))
        return NEXT(wordexp)(words, result, flags);
    struct shell shell = child_begin_shell("wordexp", words, FRAME, false);
    int error = NEXT(wordexp)(words, result, flags);
    child_end_shell(shell, true);
    return error;
}
