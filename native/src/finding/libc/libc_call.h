/* Reports the bytes of a call to libc that lie outside a live object. Safe in a signal handler. */
#pragma once

#include "finding/finding.h"

#include <stdarg.h>

struct libc_call {
    const char *name;
    struct call call;
    /* The kernel moves the bytes. */
    bool is_system;
    /* Only its result can tell whether the call stays in bounds. */
    bool is_watched;
    /* It was given a freed object, which it must meet by itself to fault. */
    bool has_freed;
    bool reported;
    /* It is over, and had its finding before or while it ran. */
    bool is_settled;
    /* It may be given more data than its buffer holds, and the buffer ends with its page. */
    bool may_be_cut_short;
    /* If not 0, a length that gives memcmp the same result. With its own it might meet a guard. */
    size_t enough;
    unsigned earlier_faults;
    uintptr_t readable_page;
    /* What the call overwrites or uses up, kept for the look at its result. */
    size_t given_length;
    va_list pointers;
};

/* The call touches `bytes` from `address` on, which is more than heap_room allows. */
NOINLINE void libc_call_outside(struct libc_call *call, uintptr_t address, size_t bytes,
                                enum access access);

/* Whether `address` is in a freed object, or so near that it must have come from it. */
NOINLINE bool libc_call_meets_freed(struct libc_call *call, uintptr_t address);

/* These go around the real call, so that one overrun is not found by a fault and by its result. */
void libc_call_begin(struct libc_call *call);
void libc_call_end(struct libc_call *call);

/* An overrun has faulted. True if it is part of a call that was reported already. */
bool libc_call_covers_fault(void);
