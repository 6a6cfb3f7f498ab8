/* The start and the end of the process. */
#include "interpose/fork_calls.h"
#include "os/symbols.h"
#include "process/allocator.h"
#include "process/finish.h"
#include "process/fork.h"

#include <stdlib.h>
#include <unistd.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *module);
int __cxa_at_quick_exit(void (*function)(void *), void *module);

static __thread const ucontext_t *exit_context;

static void at_exit(void *unused) {
    (void)unused;
    runtime_finish(exit_context, true);
}

static void at_quick(void *unused) {
    (void)unused;
    runtime_finish(exit_context, false);
}

/* Registered ahead of the loader's own handler, so they run after every destructor. */
__attribute__((constructor)) static void on_load(void) {
    object_enter_thread();
    fork_calls_register();
    __cxa_atexit(at_exit, NULL, NULL);
    __cxa_at_quick_exit(at_quick, NULL);
}

EXPORT void exit(int status) {
    CALLER_CONTEXT(context);
    exit_context = &context;
    NEXT(exit)(status);
    __builtin_unreachable();
}

EXPORT void quick_exit(int status) {
    CALLER_CONTEXT(context);
    exit_context = &context;
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status) {
    CALLER_CONTEXT(context);
    runtime_finish(&context, false);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status) __attribute__((alias("_exit"), nothrow, leaf));
