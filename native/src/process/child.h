/* Starts a program for the process: it is checked too, or the run says that it was not. */
#pragma once

#include "run/roster.h"

struct child {
    /* The function of libc's that was called, and that call's frame. */
    const char *caller;
    const uintptr_t *frame;
    /* As execveat takes them. With `searches`, a bare name is looked up in PATH. */
    int directory;
    const char *path;
    bool searches;
    char *const *arguments, *const *environment;

    /* Makes libc's call with this environment, and returns 0 or an error number. */
    int (*start)(const struct child *child, char *const *environment);
    /* For `start`. */
    int flags, *process;
    const void *function, *actions, *attributes;
};

/* Returns only if it fails, with -1 and errno. It needs little of the caller's stack. */
int child_exec(const struct child *child);

/* For posix_spawn and its like. With `gives_pid`, `*child->process` is a pid afterwards. */
int child_spawn(const struct child *child, bool gives_pid);

/* Around a call in which libc starts a shell by itself. */
struct shell {
    struct lent_environment *environment;
    struct announcement announcement;
};

/* `is_certain` is false if the call may start no shell at all. */
struct shell child_begin_shell(const char *caller, const char *command, const uintptr_t *frame,
                               bool is_certain);
void child_end_shell(struct shell shell, bool has_started);
