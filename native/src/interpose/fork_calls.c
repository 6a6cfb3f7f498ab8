/* Every way to fork through libc. vfork and posix_spawn share the parent's memory, and need
 * nothing. */
#include "interpose/fork_calls.h"

#include "os/symbols.h"
#include "os/sys.h"
#include "process/allocator.h"
#include "process/finish.h"
#include "process/fork.h"
#include "process/idle.h"
#include "process/sandbox.h"
#include "run/coverage.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <paths.h>
#include <pty.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/single_threaded.h>
#include <unistd.h>

typedef void fork_handler(void);
int __register_atfork(fork_handler *prepare, fork_handler *parent, fork_handler *child, void *dso);

void fork_calls_register(void) {
    static bool registered;
    object_enter_thread();
    if (registered || !runtime_is_checking)
        return;
    registered = true;
    fork_init();
    NEXT(__register_atfork)(fork_prepare_libc, fork_in_parent_libc, fork_in_child_libc, NULL);
}

EXPORT int __register_atfork(fork_handler *prepare, fork_handler *parent, fork_handler *child,
                             void *dso) {
    fork_calls_register();
    return NEXT(__register_atfork)(prepare, parent, child, dso);
}

enum {
    MAX_ARGUMENTS = 7
};

struct forking_call {
    long (*function)(long, ...);
    long arguments[MAX_ARGUMENTS];
    /* libc runs no fork handlers for it. */
    bool is_bare;
    long result;
};

static void perform(void *argument) {
    struct forking_call call = *(struct forking_call *)argument;
    const long *a = call.arguments;
    if (call.is_bare)
        fork_prepare();
    long result = call.function(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    if (call.is_bare)
        ((int)result == 0 ? fork_in_child : fork_in_parent)();
    ((struct forking_call *)argument)->result = result;
}

static long fork_by(void *function, bool is_bare, const long arguments[MAX_ARGUMENTS]) {
    idle_before_fork();
    fork_calls_register();
    struct forking_call call = {.function = function, .is_bare = is_bare && runtime_is_checking};
    __builtin_memcpy(call.arguments, arguments, sizeof call.arguments);
    fork_run_off_heap(perform, &call);
    return call.result;
}

#define ARGUMENTS(...) ((const long[MAX_ARGUMENTS]){__VA_ARGS__})

EXPORT pid_t fork(void) {
    return (pid_t)fork_by(NEXT(fork), false, ARGUMENTS(0));
}

EXPORT extern __typeof__(fork) __fork __attribute__((alias("fork"), nothrow));

EXPORT pid_t _Fork(void) {
    return (pid_t)fork_by(NEXT(_Fork), true, ARGUMENTS(0));
}

/* Not libc's, whose parent exits without passing our way. */
EXPORT int daemon(int keep_directory, int keep_files) {
    pid_t child = fork();
    if (child > 0)
        _exit(0);
    if (child < 0 || setsid() < 0)
        return -1;
    if (!keep_directory)
        sys(SYS_chdir, "/");
    if (keep_files)
        return 0;
    int null = open(_PATH_DEVNULL, O_RDWR);
    for (int file = STDIN_FILENO; null >= 0 && file <= STDERR_FILENO; file++)
        dup2(null, file);
    if (null > STDERR_FILENO)
        close(null);
    return null < 0 ? -1 : 0;
}

EXPORT int forkpty(int *master, char *name, const struct termios *modes,
                   const struct winsize *size) {
    return (int)fork_by(NEXT(forkpty), false,
                        ARGUMENTS((long)master, (long)name, (long)modes, (long)size));
}

/* Not on the caller's stack, which the child may not have yet. */
static __thread struct {
    int (*function)(void *);
    void *argument, *stack;
} cloned;

/* The child starts here, as the stack that it was given may be a heap object. */
static _Alignas(16) char first_stack[32 * KIB];

static void run_cloned(void *status) {
    *(int *)status = cloned.function(cloned.argument);
    runtime_finish(NULL, false);
}

static int start_clone(void *unused) {
    (void)unused;
    int status;
    fork_in_child();
    call_on_stack(run_cloned, &status, (void *)round_down((uintptr_t)cloned.stack, 16));
    return status;
}

EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    long parent_tid = va_arg(rest, long), tls = va_arg(rest, long), child_tid = va_arg(rest, long);
    va_end(rest);
    fork_calls_register();
    if (flags & (CLONE_VM | CLONE_SETTLS) || !function || !stack || !runtime_is_checking)
        return NEXT(clone)(function, stack, flags, argument, parent_tid, tls, child_tid);
    cloned.function = function;
    cloned.argument = argument;
    cloned.stack = stack;
    return (int)fork_by(NEXT(clone), true,
                        ARGUMENTS((long)start_clone, (long)(first_stack + sizeof first_stack),
                                  flags, 0, parent_tid, tls, child_tid));
}

EXPORT extern __typeof__(clone) __clone __attribute__((alias("clone"), nothrow, leaf));

static bool is_fork(long number, long first) {
    uint64_t flags = first;
    if (number == SYS_clone3 && !sys_try_copy(&flags, first, sizeof flags))
        return false;
    return number == SYS_fork ||
           ((number == SYS_clone || number == SYS_clone3) && !(flags & CLONE_VM));
}

EXPORT long raw_syscall(long number, long a, long b, long c, long d, long e, long f)
    SYMBOL_NAME("syscall");

long raw_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (unlikely(sandbox_before(number, a, b, c))) {
        long result = NEXT(syscall)(number, a, b, c, d, e, f);
        /* Any other positive result is the thread that could not be synchronised. */
        sandbox_after(result == 0 || (result > 0 && b & SECCOMP_FILTER_FLAG_NEW_LISTENER));
        return result;
    }
    if (number == SYS_exit_group || (number == SYS_exit && __libc_single_threaded))
        runtime_finish(NULL, false);
    if (number == SYS_execve)
        return execve((const char *)a, (char *const *)b, (char *const *)c);
    if (number == SYS_execveat)
        return execveat((int)a, (const char *)b, (char *const *)c, (char *const *)d, (int)e);
    idle_before_syscall(number, b);
    if (unlikely(is_fork(number, a)))
        return fork_by(NEXT(syscall), true, ARGUMENTS(number, a, b, c, d, e, f));
    return NEXT(syscall)(number, a, b, c, d, e, f);
}
