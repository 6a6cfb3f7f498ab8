/* Walks the calling thread's stack. Reads only memory that it knows, or has checked, to be there.
 * Safe in a signal handler. */
#pragma once

#include "os/thread.h"
#include "trace/site.h"

/* A frame. `address` is inside its current instruction. */
struct cursor {
    uintptr_t address, sp, fp;
    /* Memory from `sp` up to here is readable. */
    uintptr_t readable_end;
};

/* The caller of the function that has `frame` as its frame pointer. */
INLINE struct cursor cursor_of_caller(const uintptr_t *frame) {
    return (struct cursor){frame_return_address(frame) - 1, frame_caller_sp(frame),
                           frame_caller_fp(frame), thread_stack_end((uintptr_t)frame)};
}

struct cursor cursor_of_context(const ucontext_t *context);

/* Any step but the usual ones. Returns a cursor with address 0 at the end of the stack. */
struct cursor cursor_step_carefully(struct cursor cursor, struct frame_rule rule);

/* Moves to the caller. False at the end of the stack. */
INLINE bool cursor_step(struct cursor *cursor, struct frame_rule rule) {
    uintptr_t frame = (rule.base == FRAME_AT_FP ? cursor->fp : cursor->sp) + rule.offset;
    uintptr_t lowest = frame + rule.saved_fp - (rule.saved_fp ? 0 : sizeof(uintptr_t));
    if (likely((rule.base == FRAME_AT_SP || rule.base == FRAME_AT_FP) && lowest >= cursor->sp &&
               lowest < frame && frame <= cursor->readable_end)) {
        if (rule.saved_fp)
            cursor->fp = *(const uintptr_t *)lowest;
        cursor->address = *(const uintptr_t *)return_address_place(frame) - 1;
        cursor->sp = frame;
        return true;
    }
    if (rule.base == FRAME_LAST)
        return false;
    *cursor = cursor_step_carefully(*cursor, rule);
    return cursor->address != 0;
}

/* The site at `address`, which was reached from `callee`. */
INLINE site_id site_of_caller(struct site *callee, uintptr_t address) {
    site_id id = atomic_load_explicit(&callee->last_caller, memory_order_relaxed);
    if (unlikely(site_get(id)->address != address)) {
        id = site_at(address);
        atomic_store_explicit(&callee->last_caller, id, memory_order_relaxed);
    }
    return id;
}

/* With `count` frames stored and none more allowed, the new limit: `count`, or more. */
size_t unwind_further(const site_id *frames, size_t count);

/* Stores `most` (at least 1) of the program's frames, innermost first, or as many more as
 * unwind_further allows. Returns how many there were. */
INLINE size_t unwind(struct cursor cursor, site_id *frames, size_t most) {
    size_t count = 0;
    for (site_id id = site_at(cursor.address); id;) {
        struct site *site = site_get(id);
        frames[count] = id;
        count += !site->hidden;
        if (unlikely(count == most) && (most = unwind_further(frames, count)) == count)
            break;
        if (!cursor_step(&cursor, site->rule) || cursor.address + 1 < PAGE)
            break;
        id = site_of_caller(site, cursor.address);
    }
    return count;
}
