#include "finding/fault.h"

#include "finding/debug.h"
#include "finding/diagnose.h"
#include "finding/keep_going/step.h"
#include "os/disposition.h"
#include "run/options.h"

enum {
    MAX_RESCUERS = 4
};

static fault_rescuer *rescuers[MAX_RESCUERS];
static size_t rescuer_count;

void fault_add_rescuer(fault_rescuer *rescuer) {
    rescuers[rescuer_count++] = rescuer;
}

/* Not inlined: a fault that is passed on should not pay for this frame on a small stack. */
static __attribute__((noinline)) bool handle(const siginfo_t *info, ucontext_t *context) {
    for (size_t i = 0; i < rescuer_count; i++)
        if (rescuers[i](info, context))
            return true;
    struct evidence evidence;
    struct finding finding = {.context = context, .signal = info};
    if (!evidence_gather(info, context, &evidence) || !diagnose(&evidence, &finding))
        return false;
    finding.moment = finding_moment(stack_of_fault(context));
    finding_report(&finding);
    if (options.keep_going && !step_over(&finding, context))
        finding_end_process();
    return true;
}

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)signal;
    bool from_kernel = info->si_code > 0;
    if (debug_on_signal(info) || (from_kernel && handle(info, context)))
        return;
    step_finish(context);
    disposition_pass_on(info, context, finding_note_crash);
}

static void on_trap(int signal, siginfo_t *info, void *context) {
    (void)signal;
    if (!step_on_trap(context))
        disposition_pass_on(info, context, finding_note_crash);
}

void fault_init(void) {
    disposition_take(SIGSEGV, on_fault);
    disposition_take(SIGBUS, on_fault);
    if (options.keep_going)
        disposition_take(SIGTRAP, on_trap);
}
