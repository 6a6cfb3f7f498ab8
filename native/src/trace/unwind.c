#include "trace/unwind.h"

#include "os/sys.h"
#include "run/options.h"

#include <ucontext.h>

enum {
    /* Only the default of --frames stretches, by this many at a time. */
    STRETCH = 8,
    LONGEST_STRETCHED = 64,
};

_Static_assert((int)STRETCH < DEFAULT_frames && (int)LONGEST_STRETCHED <= MAX_FRAMES,
               "there is a frame before a stretch, and room after it");

/* Templates that nothing inlined, and a container's recursion, can fill any short stack and hide
 * who called them. The first keep a frame pointer, and the second repeats a site. Other deep stacks
 * stay short, as each frame costs time. */
size_t unwind_further(const site_id *frames, size_t count) {
    if (options.frames != DEFAULT_frames || count >= LONGEST_STRETCHED)
        return count;
    size_t filling = 0;
    for (size_t i = count - STRETCH; i < count; i++)
        filling += (site_get(frames[i])->rule.base == FRAME_AT_FP) | (frames[i] == frames[i - 1]);
    return filling >= STRETCH / 2 ? count + STRETCH : count;
}

struct cursor cursor_of_context(const ucontext_t *context) {
    struct cursor cursor = {context_pc(context), context_sp(context), context_fp(context), 0};
    /* After a stack overflow, or on a freed stack, sp points at nothing. */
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
    return load(&cursor, cursor.sp + CONTEXT_REGISTERS_OFFSET,
                (char *)&context + CONTEXT_REGISTERS_OFFSET, CONTEXT_REGISTERS_BYTES)
               ? cursor_of_context(&context)
               : (struct cursor){0};
}

struct cursor cursor_step_carefully(struct cursor cursor, struct frame_rule rule) {
    struct cursor end = {0}, caller = cursor;
    if (rule.base == FRAME_SIGNAL)
        return step_out_of_signal(cursor);

    uintptr_t frame = (rule.base == FRAME_AT_SP ? cursor.sp : cursor.fp) + rule.offset;
    uintptr_t fp_place = rule.saved_fp ? frame + rule.saved_fp : 0;
    if (rule.base == FRAME_VIA_FP) {
        fp_place = cursor.fp;
        if (!load(&cursor, frame, &frame, sizeof frame))
            return end;
    }
    uintptr_t return_place = return_address_place(frame);
    if (frame <= cursor.sp || !load(&cursor, return_place, &caller.address, sizeof(uintptr_t)) ||
        (fp_place && !load(&cursor, fp_place, &caller.fp, sizeof(uintptr_t))) || !caller.address)
        return end;
    caller.address--;
    caller.sp = frame;
    caller.readable_end = thread_stack_end(return_place);
    return caller;
}
