#include "trace/unwind.h"

#include "os/sys.h"

#include <ucontext.h>

struct cursor cursor_of_context(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    struct cursor cursor = {registers[REG_RIP], registers[REG_RSP], registers[REG_RBP], 0};
    /* After a stack overflow, or on a freed stack, rsp points at nothing. */
    cursor.readable_end = sys_readable(cursor.sp) ? thread_stack_end(cursor.sp) : cursor.sp;
    return cursor;
}

/* On a coroutine's stack or a signal stack, each further page has to be tried. */
static bool load(struct cursor *cursor, uintptr_t address, void *value, size_t size) {
    if (address >= cursor->sp && address < cursor->readable_end &&
        size <= cursor->readable_end - address) {
        __builtin_memcpy(value, (const void *)address, size);
        return true;
    }
    return sys_try_copy(value, address, size);
}

static struct cursor step_out_of_signal(struct cursor cursor) {
    ucontext_t context;
    uintptr_t registers = cursor.sp + offsetof(ucontext_t, uc_mcontext.gregs);
    return load(&cursor, registers, context.uc_mcontext.gregs, sizeof(gregset_t))
               ? cursor_of_context(&context)
               : (struct cursor){0};
}

struct cursor cursor_step_carefully(struct cursor cursor, struct frame_rule rule) {
    struct cursor end = {0}, caller = cursor;
    if (rule.base == FRAME_SIGNAL)
        return step_out_of_signal(cursor);

    uintptr_t frame = (rule.base == FRAME_AT_SP ? cursor.sp : cursor.bp) + rule.offset;
    uintptr_t bp_place = rule.saved_bp ? frame + rule.saved_bp : 0;
    if (rule.base == FRAME_VIA_BP) {
        bp_place = cursor.bp;
        if (!load(&cursor, frame, &frame, sizeof frame))
            return end;
    }
    uintptr_t return_place = frame - sizeof(uintptr_t);
    if (frame <= cursor.sp || !load(&cursor, return_place, &caller.address, sizeof(uintptr_t)) ||
        (bp_place && !load(&cursor, bp_place, &caller.bp, sizeof(uintptr_t))) || !caller.address)
        return end;
    caller.address--;
    caller.sp = frame;
    caller.readable_end = thread_stack_end(return_place);
    return caller;
}
