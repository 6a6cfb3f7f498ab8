/* Reads from .eh_frame how to step from a frame to its caller. Takes no lock, allocates nothing
 * and is safe in a signal handler. */
#pragma once

#include "os/base.h"

/* Where the canonical frame address is: the caller's stack pointer, with the return address just
 * below it. */
enum frame_base {
    FRAME_LAST,   /* the outermost frame, or a rule that we do not follow */
    FRAME_AT_SP,  /* rsp + offset */
    FRAME_AT_BP,  /* rbp + offset */
    FRAME_VIA_BP, /* stored at rbp + offset: GCC's realigned frames */
    FRAME_SIGNAL, /* a ucontext lies at rsp */
};

struct frame_rule {
    int32_t offset;
    /* The caller's rbp is saved this far from the frame address; 0 if rbp still holds it. */
    int16_t saved_bp;
    uint8_t base;
};

/* `address` is inside the instruction: a return address less one, or a faulting one. */
struct frame_rule frame_rule_at(uintptr_t address);
