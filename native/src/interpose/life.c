/* The start and the end of the process. */
#include "fork/fork.h"
#include "interpose/fork_calls.h"
#include "object/finish.h"
#include "object/object.h"
#include "os/symbols.h"

#include <stdlib.h>
#include <unistd.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *module);

static __thread const ucontext_t *exit_context;

static void at_exit(void *unused) {
    (void)unused;
    runtime_finish(exit_context, true);
}

/* Registered ahead of the loader's own handler, so it runs after every destructor. */
__attribute__((constructor)) static void on_load(void) {
    object_enter_thread();
    fork_calls_register();
    __cxa_atexit(at_exit, NULL, NULL);
}

/* Only the registers that the caller may still be using, and its part of the stack. */
#define CALLER_CONTEXT(context)                                                                    \
    greg_t saved[5];                                                                               \
    __asm__ volatile("mov %%rbx, %0; mov %%r12, %1; mov %%r13, %2; mov %%r14, %3; mov %%r15, %4"   \
                     : "=m"(saved[0]), "=m"(saved[1]), "=m"(saved[2]), "=m"(saved[3]),             \
                       "=m"(saved[4]));                                                            \
    ucontext_t context;                                                                            \
    describe_caller(&(context), saved, __builtin_frame_address(0))

static void describe_caller(ucontext_t *context, const greg_t *saved, const greg_t *frame) {
    enum {
        RED_ZONE = 128
    };
    *context = (ucontext_t){.uc_mcontext.gregs = {[REG_RBX] = saved[0],
                                                  [REG_R12] = saved[1],
                                                  [REG_R13] = saved[2],
                                                  [REG_R14] = saved[3],
                                                  [REG_R15] = saved[4],
                                                  [REG_RBP] = frame[0],
                                                  [REG_RSP] = (greg_t)(frame + 2) + RED_ZONE}};
}

EXPORT void exit(int status) {
    CALLER_CONTEXT(context);
    exit_context = &context;
    NEXT(exit)(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status) {
    CALLER_CONTEXT(context);
    runtime_finish(&context, false);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status) __attribute__((alias("_exit"), nothrow, leaf));
