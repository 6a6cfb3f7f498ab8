#include "process/child.h"

#include "finding/arguments.h"
#include "os/disposition.h"
#include "os/process.h"
#include "os/thread.h"
#include "process/allocator.h"
#include "process/child_check.h"
#include "process/child_environment.h"
#include "process/finish.h"

#include <fcntl.h>
#include <paths.h>

/* A longer environment stays on the caller's stack. */
#define ROOM_FOR_ENVIRONMENT (128 * KIB)

struct attempt {
    const struct child *child;
    /* 0 if the environment cannot be read: that is left for the kernel to refuse. */
    size_t environment_words;
    /* Where the program's part of the stack starts; 0 for a spawn. */
    uintptr_t sp;
    struct announcement announcement;
    int error;
};

static enum prospect judge(const struct child *child) {
    if (child_environment_has_own_run(child->environment))
        return child_has_own_run(child->path);
    return child->searches ? child_check_in_path(child->path)
                           : child_check(child->directory, child->path);
}

/* The one place where a start is announced. A file that seems absent may still be there for a
 * spawn, which can change directory first. */
static struct announcement announce(const char *path, enum prospect prospect, bool is_exec) {
    if (prospect == CHILD_NAMED || prospect == CHILD_SHUNS_RUNTIME ||
        !sys_readable((uintptr_t)path))
        return (struct announcement){0};
    return roster_announce(path, is_exec, prospect == CHILD_CHECKABLE);
}

static void start(void *argument) {
    struct attempt *attempt = argument;
    const struct child *child = attempt->child;
    bool is_exec = attempt->sp != 0, is_readable = attempt->environment_words != 0;
    enum prospect prospect = is_readable ? judge(child) : CHILD_ABSENT;
    char *scratch[attempt->environment_words + 1];
    char *const *environment = child->environment;
    if (is_readable)
        environment = child_environment(environment, prospect != CHILD_SHUNS_RUNTIME, scratch);

    /* A shell tries each directory of PATH, and need not be checked for each. */
    bool may_end = is_exec && prospect != CHILD_ABSENT && process_owns_memory();
    bool signed_off = may_end && finish_before_exec(attempt->sp);
    attempt->announcement = announce(child->path, prospect, is_exec);
    disposition_before_start();
    attempt->error = child->start(child, environment);
    disposition_after_start();
    if (attempt->error)
        roster_withdraw(attempt->announcement);
    if (may_end)
        finish_after_failed_exec(signed_off);
}

static struct attempt prepare(const struct child *child) {
    object_enter_thread();
    bool is_readable = child_environment_is_readable(child->environment);
    return (struct attempt){child, is_readable ? child_environment_words(child->environment) : 0,
                            .sp = 0};
}

static void check_arguments(const struct child *child) {
    long pointers[] = {(long)child->path, (long)child->arguments, (long)child->environment};
    arguments_check(child->caller, "paa", pointers, (struct call){child->frame, ENTRY_NONE});
}

NOINLINE int child_exec(const struct child *child) {
    __builtin_unwind_init(); /* the program's registers are roots */
    struct attempt attempt = prepare(child);
    attempt.sp = arch_stack_pointer();
    if (attempt.environment_words * sizeof(char *) > ROOM_FOR_ENVIRONMENT)
        start(&attempt);
    else
        thread_call_with_room(start, &attempt);
    if (attempt.error == EFAULT)
        check_arguments(child);
    errno = attempt.error;
    return -1;
}

int child_spawn(const struct child *child, bool gives_pid) {
    struct attempt attempt = prepare(child);
    start(&attempt);
    if (attempt.error == EFAULT)
        check_arguments(child);
    if (!attempt.error && gives_pid)
        roster_started(attempt.announcement, *child->process);
    return attempt.error;
}

struct shell child_begin_shell(const char *caller, const char *command, const uintptr_t *frame,
                               bool is_certain) {
    struct child child = {caller, frame, AT_FDCWD, _PATH_BSHELL, .environment = environ};
    struct shell shell = {0};
    if (prepare(&child).environment_words) {
        enum prospect prospect = judge(&child);
        shell.environment = child_environment_lend(prospect != CHILD_SHUNS_RUNTIME);
        if (is_certain && prospect != CHILD_ABSENT)
            shell.announcement = announce(child.path, prospect, false);
    }
    child.path = command;
    check_arguments(&child);
    disposition_before_start();
    return shell;
}

void child_end_shell(struct shell shell, bool has_started) {
    disposition_after_start();
    if (!has_started)
        roster_withdraw(shell.announcement);
    child_environment_take_back(shell.environment);
}
