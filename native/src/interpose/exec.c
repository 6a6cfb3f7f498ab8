/* Every way to start a program through libc: the child is checked too, or we say that it is not. */
#include "finding/arguments.h"
#include "os/disposition.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/symbols.h"
#include "process/allocator.h"
#include "process/child_check.h"
#include "process/child_environment.h"
#include "run/coverage.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Replaces `environment` for the rest of the block. One that cannot be read is left for the kernel
 * to refuse. */
#define PREPARE_CHILD(environment, check)                                                          \
    object_enter_thread();                                                                         \
    bool readable = child_environment_is_readable(environment);                                    \
    char *scratch[readable ? child_environment_words(environment) : 1];                            \
    (environment) = readable ? child_environment(environment, check, scratch) : (environment)

/* A stop signal that was still pending would kill the new program, so none may be sent. */
static bool begin_exec(void) {
    bool owns_memory = process_owns_memory();
    if (owns_memory) {
        coverage_flush();
        runtime_lock();
    }
    return owns_memory;
}

static void check_arguments(const char *name, const char *path, char *const *arguments,
                            char *const *environment, const uintptr_t *frame) {
    arguments_check(name, "paa", (long[]){(long)path, (long)arguments, (long)environment},
                    (struct call){frame, ENTRY_NONE});
}

/* The new program inherits the mask that this one believes it has. */
static void change_believed_mask(int how) {
    if (believed_blocked & owned_signals)
        sys_signal_mask(how,
                        disposition_still_blocked(sys_signal_mask(SIG_BLOCK, 0)) & owned_signals);
}

#define EXEC(name, path, arguments, frame, call)                                                   \
    bool locked = begin_exec();                                                                    \
    change_believed_mask(SIG_BLOCK);                                                               \
    (call);                                                                                        \
    change_believed_mask(SIG_UNBLOCK);                                                             \
    if (locked)                                                                                    \
        runtime_unlock();                                                                          \
    if (errno == EFAULT)                                                                           \
        check_arguments(name, path, arguments, environment, frame);                                \
    return -1

#define FRAME __builtin_frame_address(0)

static int exec_path(const char *name, const char *path, char *const *arguments,
                     char *const *environment, const uintptr_t *frame) {
    PREPARE_CHILD(environment, child_check(AT_FDCWD, path));
    EXEC(name, path, arguments, frame, NEXT(execve)(path, arguments, environment));
}

static int exec_searching(const char *name, const char *file, char *const *arguments,
                          char *const *environment, const uintptr_t *frame) {
    PREPARE_CHILD(environment, child_check_in_path(file));
    EXEC(name, file, arguments, frame, NEXT(execvpe)(file, arguments, environment));
}

/* The frame must outlive the call. */
#define RETURN_FAILURE(call)                                                                       \
    (call);                                                                                        \
    NO_TAIL_CALL();                                                                                \
    return -1

EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
    RETURN_FAILURE(exec_path("execve", path, arguments, environment, FRAME));
}

EXPORT int execv(const char *path, char *const arguments[]) {
    RETURN_FAILURE(exec_path("execv", path, arguments, environ, FRAME));
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[]) {
    RETURN_FAILURE(exec_searching("execvpe", file, arguments, environment, FRAME));
}

EXPORT int execvp(const char *file, char *const arguments[]) {
    RETURN_FAILURE(exec_searching("execvp", file, arguments, environ, FRAME));
}

EXPORT int fexecve(int file, char *const arguments[], char *const environment[]) {
    PREPARE_CHILD(environment, child_check(file, ""));
    EXEC("fexecve", NULL, arguments, FRAME, NEXT(fexecve)(file, arguments, environment));
}

EXPORT int execveat(int directory, const char *path, char *const arguments[],
                    char *const environment[], int flags) {
    PREPARE_CHILD(environment, child_check(directory, path));
    EXEC("execveat", path, arguments, FRAME,
         NEXT(execveat)(directory, path, arguments, environment, flags));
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
    return exec_path("execl", path, arguments, environ, FRAME);
}

EXPORT int execlp(const char *file, const char *first, ...) {
    GATHER_LISTED(first);
    va_end(rest);
    return exec_searching("execlp", file, arguments, environ, FRAME);
}

EXPORT int execle(const char *path, const char *first, ...) {
    GATHER_LISTED(first);
    char *const *environment = va_arg(rest, char *const *);
    va_end(rest);
    return exec_path("execle", path, arguments, environment, FRAME);
}

#define SPAWNER(name, check)                                                                       \
    EXPORT int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,     \
                    const posix_spawnattr_t *attributes, char *const arguments[],                  \
                    char *const environment[]) {                                                   \
        PREPARE_CHILD(environment, check);                                                         \
        change_believed_mask(SIG_BLOCK);                                                           \
        int error = NEXT(name)(child, path, actions, attributes, arguments, environment);          \
        change_believed_mask(SIG_UNBLOCK);                                                         \
        if (error == EFAULT)                                                                       \
            check_arguments(#name, path, arguments, environment, FRAME);                           \
        return error;                                                                              \
    }

SPAWNER(posix_spawn, child_check(AT_FDCWD, path))
SPAWNER(posix_spawnp, child_check_in_path(path))

/* These take the environment from `environ`. It is replaced only if the program has removed our
 * variables from it. */
#define WITH_SHELL(name, command, call)                                                            \
    char **given = environ;                                                                        \
    char *const *environment = given;                                                              \
    PREPARE_CHILD(environment, child_check(AT_FDCWD, "/bin/sh"));                                  \
    check_arguments(name, command, NULL, environment, FRAME);                                      \
    if (environment != given)                                                                      \
        environ = (char **)environment;                                                            \
    __auto_type result = (call);                                                                   \
    if (environ == scratch)                                                                        \
        environ = given;                                                                           \
    return result

EXPORT int system(const char *command) {
    WITH_SHELL("system", command, NEXT(system)(command));
}

EXPORT FILE *popen(const char *command, const char *mode) {
    WITH_SHELL("popen", command, NEXT(popen)(command, mode));
}
