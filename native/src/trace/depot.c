#include "trace/depot.h"

#include "os/lock.h"
#include "run/journal.h"
#include "run/options.h"
#include "trace/index.h"
#include "trace/stack_cache.h"
#include "trace/unwind.h"

#include <string.h>

const char *const entry_names[ENTRY_COUNT] = {
#define X(id, name) [ENTRY_##id] = (name),
    ENTRIES(X)
#undef X
};

union stack_buffer {
    struct stack stack;
    /* One more frame, to hash in pairs. */
    char room[sizeof(struct stack) + (MAX_FRAMES + 1) * sizeof(site_id)];
};

static struct index by_frames;
static stack_id next_id = ENTRY_COUNT;

static size_t size_of(const struct stack *stack) {
    return sizeof *stack + stack->depth * sizeof(site_id);
}

static struct stack *stored(stack_id id) {
    return (struct stack *)((char *)region_table(REGION_STACKS) + (size_t)id * STACK_UNIT);
}

struct stack *stack_get(stack_id id) {
    static uint16_t bare[ENTRY_COUNT][sizeof(struct stack) / 2] __attribute__((aligned(4))) = {
#define X(id, name) [ENTRY_##id][offsetof(struct stack, entry) / 2] = ENTRY_##id,
        ENTRIES(X)
#undef X
    };
    return id < ENTRY_COUNT ? (struct stack *)bare[id] : stored(id);
}

static bool is_same(stack_id id, const void *key) {
    const struct stack *ours = key, *theirs = stored(id);
    if (ours->entry != theirs->entry || ours->depth != theirs->depth)
        return false;
    uint32_t difference = 0;
    for (size_t i = 0; i < ours->depth; i++)
        difference |= ours->frames[i] ^ theirs->frames[i];
    return difference == 0;
}

static stack_id add(const struct stack *stack, uint32_t hash) {
    stack_id id = next_id, end = id + round_up(size_of(stack), STACK_UNIT) / STACK_UNIT;
    if (end < 1 << STACK_ID_BITS && region_grow(REGION_STACKS, (size_t)end * STACK_UNIT)) {
        memcpy(stored(id), stack, size_of(stack));
        next_id = end;
        if (index_add(&by_frames, hash, id))
            return id;
    }
    WARN_ONCE("there was no room for more distinct stacks, so some findings may lack "
              "theirs; use a lower --frames");
    return stack->entry;
}

static SLOW_PATH stack_id find_or_add(const struct stack *stack, uint32_t hash) {
    runtime_lock();
    stack_id id = index_find(&by_frames, hash, is_same, stack);
    if (!id)
        id = add(stack, hash);
    runtime_unlock();
    return id;
}

static stack_id intern(union stack_buffer *buffer, enum entry entry, size_t depth) {
    struct stack *stack = &buffer->stack;
    *stack = (struct stack){.entry = entry, .depth = depth};
    stack->frames[depth] = 0;
    uint64_t mixed = hash_mix(0, entry);
    for (size_t i = 0; i < depth; i += 2)
        mixed = hash_mix(mixed, stack->frames[i] | (uint64_t)stack->frames[i + 1] << 32);
    uint32_t hash = mixed >> 32;
    stack_id id = index_find(&by_frames, hash, is_same, stack);
    return likely(id) ? id : find_or_add(stack, hash);
}

static NOINLINE stack_id unwind_call(struct call call) {
    union stack_buffer buffer;
    size_t depth = unwind(cursor_of_caller(call.frame), buffer.stack.frames, options.frames);
    stack_id stack = intern(&buffer, call.entry, depth);
    stack_cache_learn(call, stack);
    return stack;
}

stack_id stack_of_call(struct call call) {
    if (!options.frames)
        return call.entry;
    stack_id known = stack_cache_find(call);
    return likely(known) ? known : unwind_call(call);
}

stack_id stack_of_fault(const ucontext_t *context) {
    union stack_buffer buffer;
    struct cursor cursor = cursor_of_context(context);
    /* A jump to data has no rule, but the call that made it left a return address. */
    if (context_jumped_to_fault(context))
        cursor_step(&cursor, (struct frame_rule){sizeof(uintptr_t), 0, FRAME_AT_SP});
    return intern(&buffer, ENTRY_NONE,
                  unwind(cursor, buffer.stack.frames, greater(options.frames, 1)));
}
