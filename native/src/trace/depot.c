#include "trace/depot.h"

#include "os/lock.h"
#include "os/sys.h"
#include "run/journal.h"
#include "run/options.h"
#include "trace/index.h"
#include "trace/module.h"
#include "trace/script/script.h"
#include "trace/stack_cache.h"
#include "trace/unwind.h"

#include <string.h>

const char *const entry_names[ENTRY_COUNT] = {
#define X(id, name) [ENTRY_##id] = (name),
    ENTRIES(X)
#undef X
};

static struct index by_frames;
static stack_id next_id = ENTRY_COUNT;
/* False until the first stack, with --frames 0, and once there is an interpreter. */
static _Atomic bool stacks_are_plain;
static _Atomic bool has_interpreter;

static size_t size_of(const struct stack *stack) {
    return sizeof *stack + stack->depth * sizeof(site_id);
}

stack_id stack_native(stack_id id) {
    bool has_script = id >= ENTRY_COUNT && depot_entry(id)->entry == KEPT_WITH_SCRIPT;
    return has_script ? depot_entry(id)->frames[0] : id;
}

struct stack *stack_get(stack_id id) {
    static uint16_t bare[ENTRY_COUNT][sizeof(struct stack) / 2] __attribute__((aligned(4))) = {
#define X(id, name) [ENTRY_##id][offsetof(struct stack, entry) / 2] = ENTRY_##id,
        ENTRIES(X)
#undef X
    };
    id = stack_native(id);
    return id < ENTRY_COUNT ? (struct stack *)bare[id] : depot_entry(id);
}

static bool has_at(stack_id id, const void *draft) {
    const struct stack *ours = draft, *theirs = depot_entry(id);
    if (ours->entry != theirs->entry || ours->depth != theirs->depth)
        return false;
    uint32_t difference = 0;
    for (size_t i = 0; i < ours->depth; i++)
        difference |= ours->frames[i] ^ theirs->frames[i];
    return difference == 0;
}

/* Modules are numbered as stacks first pass through them. */
static void look_for_interpreter(const struct stack *stack) {
    static uint16_t newest_seen;
    for (size_t i = 0; i < stack->depth && !has_interpreter; i++) {
        uint16_t module = site_get(stack->frames[i])->module;
        if (module > newest_seen) {
            newest_seen = module;
            has_interpreter = script_look_in(module_get(module)->link_map);
        }
    }
    stacks_are_plain = options.frames && !has_interpreter;
}

static stack_id add(const struct stack *stack, uint32_t hash) {
    /* A script's stacks must not take the room of the native ones. */
    bool is_native = stack->entry < ENTRY_COUNT;
    stack_id limit = (1 << STACK_ID_BITS) / (is_native ? 1 : 2);
    stack_id id = next_id, end = id + round_up(size_of(stack), STACK_UNIT) / STACK_UNIT;
    if (end >= limit || !region_grow(REGION_STACKS, (size_t)end * STACK_UNIT))
        return 0;
    memcpy(depot_entry(id), stack, size_of(stack));
    next_id = end;
    if (is_native)
        look_for_interpreter(stack);
    return index_add(&by_frames, hash, id) ? id : 0;
}

static SLOW_PATH stack_id find_or_add(const struct stack *stack, uint32_t hash) {
    runtime_lock();
    stack_id id = index_find(&by_frames, hash, has_at, stack);
    if (!id)
        id = add(stack, hash);
    runtime_unlock();
    return id;
}

stack_id depot_keep(struct stack *draft) {
    size_t depth = draft->depth;
    atomic_init(&draft->pattern, 0);
    draft->frames[depth] = 0;
    uint64_t mixed = hash_mix(0, draft->entry);
    for (size_t i = 0; i < depth; i += 2)
        mixed = hash_mix(mixed, draft->frames[i] | (uint64_t)draft->frames[i + 1] << 32);
    uint32_t hash = mixed >> 32;
    stack_id id = index_find(&by_frames, hash, has_at, draft);
    return likely(id) ? id : find_or_add(draft, hash);
}

INLINE stack_id keep_unwound(struct cursor cursor, enum entry entry, size_t most) {
    DEPOT_DRAFT(MAX_FRAMES) draft;
    draft.stack.entry = entry;
    draft.stack.depth = unwind(cursor, draft.stack.frames, most);
    stack_id id = depot_keep(&draft.stack);
    if (likely(id))
        return id;
    WARN_ONCE("there was no room for more distinct stacks, so some findings may lack "
              "theirs; use a lower --frames");
    return entry;
}

static NOINLINE FLAT stack_id unwind_call(struct call call) {
    stack_id stack = keep_unwound(cursor_of_caller(call.frame), call.entry, options.frames);
    stack_cache_learn(call, stack);
    return stack;
}

INLINE stack_id native_stack_of_call(struct call call) {
    stack_id known = stack_cache_find(call);
    return likely(known) ? known : unwind_call(call);
}

static NOINLINE stack_id other_stack_of_call(struct call call) {
    if (!options.frames)
        return call.entry;
    stack_id native = native_stack_of_call(call);
    return has_interpreter ? script_attach(native) : native;
}

stack_id stack_of_call(struct call call) {
    return likely(atomic_load_explicit(&stacks_are_plain, memory_order_relaxed))
               ? native_stack_of_call(call)
               : other_stack_of_call(call);
}

stack_id stack_of_fault(const ucontext_t *context) {
    struct cursor cursor = cursor_of_context(context);
    /* A jump to data has no rule, but the call that made it left a return address. */
    if (context_jumped_to_fault(context))
        cursor_step(&cursor, (struct frame_rule){sizeof(uintptr_t), 0, FRAME_AT_SP});
    stack_id stack = keep_unwound(cursor, ENTRY_NONE, greater(options.frames, 1));
    if (!has_interpreter || !options.frames)
        return stack;
    /* Reading the interpreter's state may fault too. */
    signal_set mask = sys_signal_mask(SIG_UNBLOCK, signal_bit(SIGSEGV) | signal_bit(SIGBUS));
    stack = script_attach(stack);
    sys_signal_mask(SIG_SETMASK, mask);
    return stack;
}
