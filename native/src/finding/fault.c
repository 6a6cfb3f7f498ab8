#include "finding/fault.h"

#include "finding/debug.h"
#include "finding/diagnose.h"
#include "finding/keep_going/step.h"
#include "finding/libc/libc_call.h"
#include "finding/scripted.h"
#include "finding/stale.h"
#include "os/disposition.h"
#include "os/lock.h"
#include "os/thread.h"
#include "run/options.h"
#include "trace/module.h"
#include "trace/script/script.h"

#include <setjmp.h>

enum {
    MAX_RESCUERS = 4
};

static fault_rescuer *rescuers[MAX_RESCUERS];
static size_t rescuer_count;
static default_action *die;
static __thread jmp_buf *escape;

void fault_add_rescuer(fault_rescuer *rescuer) {
    rescuers[rescuer_count++] = rescuer;
}

bool fault_try(void (*function)(void *), void *argument) {
    jmp_buf here;
    escape = &here;
    if (_setjmp(here)) {
        escape = NULL;
        return false;
    }
    function(argument);
    escape = NULL;
    return true;
}

/* A wrapper that reads the program's arguments faults for the program. The allocator does not. */
static bool is_our_own(const ucontext_t *context) {
    return (self.phase == THREAD_BUSY || runtime_lock_is_held()) &&
           module_is_runtime(context_pc(context));
}

/* Not inlined: a fault that is passed on should not pay for this frame on a small stack. */
static __attribute__((noinline)) bool handle(const siginfo_t *info, ucontext_t *context) {
    for (size_t i = 0; i < rescuer_count; i++)
        if (rescuers[i](info, context))
            return true;
    if (script_recover(context))
        return true;
    if (escape)
        _longjmp(*escape, 1);
    if (is_our_own(context))
        return false;
    struct evidence evidence;
    struct finding finding = {.context = context, .signal = info};
    bool is_stale =
        info->si_code == SEGV_MAPERR && stale_explain_pointer((uintptr_t)info->si_addr, &finding);
    if (!is_stale && !(evidence_gather(info, context, &evidence) && diagnose(&evidence, &finding)))
        return false;
    if (finding.kind != FINDING_HEAP_OVERFLOW || !libc_call_covers_fault()) {
        finding.moment = finding_moment(stack_of_fault(context));
        finding_report(&finding);
    }
    if (options.keep_going && (is_stale || !step_over(&finding, context)))
        finding_end_process();
    return true;
}

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)signal;
    if (scripted_is_printing())
        finding_end_process();
    bool from_kernel = info->si_code > 0;
    if (debug_on_signal(info) || (from_kernel && handle(info, context)))
        return;
    step_finish(context);
    disposition_pass_on(info, context, die);
}

static void on_trap(int signal, siginfo_t *info, void *context) {
    (void)signal;
    if (!step_on_trap(context))
        disposition_pass_on(info, context, die);
}

void fault_init(default_action *on_death) {
    die = on_death;
    disposition_take(SIGSEGV, on_fault);
    disposition_take(SIGBUS, on_fault);
    if (options.keep_going)
        disposition_take(SIGTRAP, on_trap);
}
