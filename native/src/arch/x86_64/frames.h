/* How a call lays out the stack (System V x86-64 psABI, sections 3.2.2 and 3.6.2). */
#pragma once

#include "base/base.h"

enum {
    /* The numbers of the frame pointer, the stack pointer and the return address in .eh_frame. */
    DWARF_FRAME_POINTER = 6,
    DWARF_STACK_POINTER = 7,
    DWARF_RETURN_ADDRESS = 16,
    /* A function may use this much below its stack pointer. */
    RED_ZONE = 128,
};

/* `frame` is a function's frame pointer. */
INLINE uintptr_t frame_return_address(const uintptr_t *frame) {
    return frame[1];
}

INLINE uintptr_t frame_caller_fp(const uintptr_t *frame) {
    return frame[0];
}

INLINE uintptr_t frame_caller_sp(const uintptr_t *frame) {
    return (uintptr_t)(frame + 2);
}

/* Where the return address is, in a call that was made with this stack pointer. */
INLINE uintptr_t return_address_place(uintptr_t caller_sp) {
    return caller_sp - sizeof(uintptr_t);
}
