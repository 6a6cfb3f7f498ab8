/* Reads from .eh_frame how to step from a frame to its caller. Takes no lock, allocates nothing
 * and is safe in a signal handler. */
#pragma once

#include "base/base.h"

/* Where the canonical frame address is: the caller's stack pointer, with the return address just
 * below it. `sp` and `fp` are the stack pointer and the frame pointer. */
enum frame_base {
    FRAME_LAST,   /* the outermost frame, or a rule that we do not follow */
    FRAME_AT_SP,  /* sp + offset */
    FRAME_AT_FP,  /* fp + offset */
    FRAME_VIA_FP, /* stored at fp + offset: GCC's realigned frames */
    FRAME_SIGNAL, /* a ucontext lies at sp */
};

struct frame_rule {
    int32_t offset;
    /* The caller's fp is saved this far from the frame address; 0 if fp still holds it. */
    int16_t saved_fp;
    uint8_t base;
};

enum {
    MAX_READABLE_SEGMENTS = 12
};

/* A module's .eh_frame_hdr and its readable segments, outside which damaged tables never lead.
 * All 0 if there are none. */
struct unwind_tables {
    uintptr_t header;
    size_t count;
    struct segment_range {
        uintptr_t start, end;
    } readable[MAX_READABLE_SEGMENTS];
};

/* `address` is inside the instruction: a return address less one, or a faulting one. */
struct frame_rule frame_rule_at(const struct unwind_tables *tables, uintptr_t address);
