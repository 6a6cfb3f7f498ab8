#include "finding/keep_going/step.h"

#include "finding/debug.h"
#include "heap/ghost.h"
#include "os/disposition.h"
#include "os/lock.h"

enum {
    /* A gather touches up to 16 pages; a string instruction is done with its earlier ones. */
    MAX_SHOWN = 32,
};

static __thread bool stepping;
static struct {
    uintptr_t instruction;
    signal_set mask;
    uintptr_t shown[MAX_SHOWN];
    size_t count;
} step;

static void hide_all(void) {
    while (step.count)
        ghost_hide(step.shown[--step.count]);
}

bool step_over(const struct finding *finding, ucontext_t *context) {
    if (finding->access == ACCESS_EXECUTE || !seccomp_allows(SYS_rt_sigreturn))
        return false;
    if (!stepping) {
        runtime_lock();
        stepping = true;
        step.instruction = context_pc(context);
        step.mask = context->uc_sigmask.__val[0];
        context->uc_sigmask.__val[0] = ALL_SIGNALS & ~owned_signals;
        context_set_stepping(context, true);
    }
    if (step.count == MAX_SHOWN || ghosts_are_full()) {
        hide_all();
        ghosts_make_room();
    }
    uintptr_t address = (uintptr_t)finding->signal->si_addr, page = round_down(address, PAGE);
    step.shown[step.count++] = page;
    if (!ghost_show(page))
        return false;
    debug_on_step(step.instruction, address);
    return true;
}

void step_finish(ucontext_t *context) {
    if (!stepping)
        return;
    hide_all();
    context->uc_sigmask.__val[0] = step.mask;
    context_set_stepping(context, false);
    stepping = false;
    runtime_unlock();
}

bool step_on_trap(ucontext_t *context) {
    if (!stepping)
        return false;
    /* A repeated string instruction traps after each round. */
    if (context_pc(context) != step.instruction)
        step_finish(context);
    return true;
}
