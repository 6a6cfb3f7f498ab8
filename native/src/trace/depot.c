#include "trace/depot.h"

#include "os/journal.h"
#include "os/lock.h"
#include "os/options.h"
#include "trace/index.h"
#include "trace/recipe.h"
#include "trace/unwind.h"

#include <string.h>

const char *const entry_names[ENTRY_COUNT] = {
#define X(id, name) [ENTRY_##id] = (name),
    ENTRIES(X)
#undef X
};

union stack_buffer {
    struct stack stack;
    /* One more, to hash in pairs. */
    uint32_t words[1 + MAX_FRAMES + 1];
};

static struct index by_frames;
static stack_id next_id = ENTRY_COUNT;

static size_t size_of(const struct stack *stack) {
    return sizeof *stack + stack->depth * sizeof(site_id);
}

static struct stack *stored(stack_id id) {
    return (struct stack *)((char *)region_table(REGION_STACKS) + (size_t)id * STACK_UNIT);
}

const struct stack *stack_get(stack_id id) {
    static const uint16_t bare[ENTRY_COUNT][2] __attribute__((aligned(4))) = {
#define X(id, name) [ENTRY_##id] = {ENTRY_##id, 0},
        ENTRIES(X)
#undef X
    };
    return id < ENTRY_COUNT ? (const struct stack *)bare[id] : stored(id);
}

static bool is_same(stack_id id, const void *key) {
    const uint32_t *ours = key, *theirs = (const uint32_t *)stored(id);
    if (ours[0] != theirs[0])
        return false;
    uint32_t difference = 0;
    for (size_t i = 1; i <= stored(id)->depth; i++)
        difference |= ours[i] ^ theirs[i];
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
    buffer->words[0] = entry | depth << 16;
    buffer->words[depth + 1] = 0;
    uint64_t mixed = 0;
    for (size_t i = 0; i <= depth; i += 2)
        mixed = hash_mix(mixed, buffer->words[i] | (uint64_t)buffer->words[i + 1] << 32);
    uint32_t hash = mixed >> 32;
    stack_id id = index_find(&by_frames, hash, is_same, buffer);
    return likely(id) ? id : find_or_add(&buffer->stack, hash);
}

static NOINLINE stack_id unwind_call(struct call call) {
    union stack_buffer buffer;
    size_t depth = unwind(cursor_of_caller(call.frame), buffer.stack.frames, options.frames);
    stack_id stack = intern(&buffer, call.entry, depth);
    recipe_learn(call, stack);
    return stack;
}

stack_id stack_of_call(struct call call) {
    if (!options.frames)
        return call.entry;
    stack_id known = recipe_recognise(call);
    return likely(known) ? known : unwind_call(call);
}

stack_id stack_of_fault(const ucontext_t *context) {
    union stack_buffer buffer;
    struct cursor cursor = cursor_of_context(context);
    /* A jump to data has no rule, but the call that made it left a return address. */
    if (cursor.address == (uintptr_t)context->uc_mcontext.gregs[REG_CR2])
        cursor_step(&cursor, (struct frame_rule){sizeof(uintptr_t), 0, FRAME_AT_SP});
    return intern(&buffer, ENTRY_NONE,
                  unwind(cursor, buffer.stack.frames, greater(options.frames, 1)));
}
