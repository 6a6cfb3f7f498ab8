#include "trace/script/script.h"

#include "arch/arch.h"
#include "os/check.h"
#include "trace/module.h"
#include "trace/script/cpython.h"

#include <string.h>

static const struct interpreter *const INTERPRETERS[] = {&cpython};

static const struct interpreter *_Atomic running;
static const struct link_map *running_module;

/* Where a walk goes on after a fault; NULL outside one. */
static __thread void **escape;
/* Most calls come from the same line of the script as the one before. */
static __thread stack_id last_script;

bool script_look_in(const struct link_map *module) {
    ASSERT_LOCKED();
    for (size_t i = 0; i < COUNT_OF(INTERPRETERS) && !running; i++) {
        if (INTERPRETERS[i]->recognise(module)) {
            running_module = module;
            running = INTERPRETERS[i];
        }
    }
    return running != NULL;
}

bool script_interpreter_has(uintptr_t address) {
    return running && module_link_map(address) == running_module;
}

static _Noreturn void give_up(void) {
    __builtin_longjmp(escape, 1);
}

bool script_recover(ucontext_t *context) {
    /* A handler of the program's that interrupted the walk answers for its own faults. */
    if (!escape || !module_is_runtime(context_pc(context)))
        return false;
    context_set_pc(context, (uintptr_t)give_up);
    return true;
}

static NOINLINE size_t walk(stack_id *frames) {
    void *landing[5], **outer = escape;
    volatile size_t depth = 0;
    if (!__builtin_setjmp(landing)) {
        escape = landing;
        running->walk(frames, &depth);
    }
    escape = outer;
    return depth;
}

stack_id script_attach(stack_id native) {
    DEPOT_DRAFT(MAX_SCRIPT_FRAMES) draft;
    size_t depth = walk(draft.stack.frames);
    if (!depth)
        return native;
    draft.stack.entry = KEPT_SCRIPT_STACK;
    draft.stack.depth = depth;
    stack_id script = last_script;
    if (!script || !depot_has_at(script, &draft.stack))
        script = last_script = depot_keep(&draft.stack);
    draft.stack.entry = KEPT_WITH_SCRIPT;
    draft.stack.depth = 2;
    draft.stack.frames[0] = native;
    draft.stack.frames[1] = script;
    stack_id both = script ? depot_keep(&draft.stack) : 0;
    return both ? both : native;
}

stack_id script_keep_frame(uint32_t line, const char *text, size_t length) {
    DEPOT_DRAFT(sizeof(struct script_frame) / sizeof(site_id)) draft;
    draft.stack.entry = KEPT_SCRIPT_FRAME;
    draft.stack.depth = 1 + round_up(length, sizeof(site_id)) / sizeof(site_id);
    draft.stack.frames[draft.stack.depth - 1] = 0;
    struct script_frame *frame = (struct script_frame *)draft.stack.frames;
    frame->line = line;
    memcpy(frame->text, text, length);
    return depot_keep(&draft.stack);
}

const struct script_frame *script_frame_at(stack_id stack, size_t index) {
    if (stack < ENTRY_COUNT || depot_entry(stack)->entry != KEPT_WITH_SCRIPT)
        return NULL;
    const struct stack *script = depot_entry(depot_entry(stack)->frames[1]);
    return index < script->depth
               ? (const struct script_frame *)depot_entry(script->frames[index])->frames
               : NULL;
}
