#include "trace/script/script.h"

#include "arch/arch.h"
#include "os/check.h"
#include "trace/module.h"
#include "trace/script/cpython.h"

#include <string.h>

enum {
    RECENT_LOG2 = 11
};

static const struct interpreter *const INTERPRETERS[] = {&cpython};

static const struct interpreter *_Atomic running;
static const struct link_map *running_module;

/* Where a walk goes on after a fault; NULL outside one. */
static __thread void **escape;
/* The id of a native stack with a script's, and above it a hash of the two. Unlike the depot, this
 * is small enough to stay in the cache. */
static _Atomic uint64_t recent[1 << RECENT_LOG2];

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

/* 0 if there is no room. */
static NOINLINE stack_id keep_both(stack_id native, struct stack *draft, size_t depth) {
    draft->entry = KEPT_SCRIPT_STACK;
    draft->depth = depth;
    stack_id script = depot_keep(draft);
    draft->entry = KEPT_WITH_SCRIPT;
    draft->depth = 2;
    draft->frames[0] = native;
    draft->frames[1] = script;
    return script ? depot_keep(draft) : 0;
}

stack_id script_attach(stack_id native) {
    DEPOT_DRAFT(MAX_SCRIPT_FRAMES) draft;
    size_t depth = walk(draft.stack.frames);
    if (!depth)
        return native;
    uint64_t hash = hash_mix(0, native);
    for (size_t i = 0; i < depth; i++)
        hash = hash_mix(hash, draft.stack.frames[i]);
    _Atomic uint64_t *slot = &recent[hash >> (64 - RECENT_LOG2)];
    uint64_t tag = depot_tag(hash, RECENT_LOG2);
    uint64_t both = atomic_load_explicit(slot, memory_order_acquire) ^ tag;
    if (unlikely(both >> STACK_ID_BITS)) {
        both = keep_both(native, &draft.stack, depth);
        atomic_store_explicit(slot, tag | both, memory_order_release);
    }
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
