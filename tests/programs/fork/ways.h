/* Each way in which a program can copy itself. */
#pragma once

#include "../testing.h"

#include <linux/sched.h>
#include <sched.h>
#include <sys/syscall.h>

static inline pid_t fork_by(const char *way) {
    if (is(way, "_Fork")) {
        return _Fork();
    }
    if (is(way, "SYS_fork")) {
        return (pid_t)syscall(SYS_fork);
    }
    if (is(way, "SYS_clone")) {
        return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    }
    if (is(way, "SYS_clone3")) {
        struct clone_args arguments = {.exit_signal = SIGCHLD};
        return (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
    }
    CHECK(is(way, "fork"));
    return fork();
}

/* Runs `body` in a child, whose exit status is the result. */
static inline pid_t start_child(const char *way, int (*body)(void *)) {
    if (is(way, "clone")) {
        const size_t stack_bytes = 30 * KIB;
        return clone(body, filled(stack_bytes, 0) + stack_bytes, SIGCHLD, NULL);
    }
    pid_t child = fork_by(way);
    if (child == 0) {
        _exit(body(NULL));
    }
    return child;
}
