/* What the runtime knows of the calling thread. Each function acts on that thread alone. */
#pragma once

#include "arch/arch.h"

#include <signal.h>

/* What stopping the world did to the system call that the thread was in. */
enum disturbance {
    UNDISTURBED,
    DISTURBED_EINTR,
    DISTURBED_SHORT
};

enum thread_phase {
    THREAD_NEW,
    THREAD_READY,
    THREAD_BUSY,  /* inside the allocator */
    THREAD_EXITED /* its destructor has run, so it must keep nothing between calls */
};

struct thread {
    volatile enum thread_phase phase;
    volatile enum disturbance disturbance;
    uint32_t number;
    /* For run/coverage.h: unprotected objects that the journal has not heard of yet, and where
     * this thread counts. */
    uint32_t uncounted;
    _Atomic uint64_t *stripe;
    /* With --fast: the serial numbers that it has reserved. */
    uint64_t block_end, serials_left;
    /* The part of the thread's own stack that is known to be readable. */
    uintptr_t stack_low, stack_high;
    bool stack_complete;
    void *signal_stack;
};

extern __thread struct thread self;

/* The number for a thread that is about to be created. */
uint32_t thread_next_number(void);

/* The calling thread's number; it gets one if it has none. Safe in a signal handler. */
uint32_t thread_number(void);

/* glibc's control block for the thread whose `self` is at `storage`. */
INLINE uintptr_t thread_control_block(uintptr_t storage) {
    return storage + (arch_thread_pointer() - (uintptr_t)&self);
}

/* Gives the thread a number and a signal stack. */
void thread_init(void);
void thread_deinit(void);

/* Our signal stack for this thread, as sigaltstack takes it; disabled if there is none. */
stack_t thread_signal_stack(void);

/* Calls function(argument) on that stack, as the program's may be a few KiB. */
void thread_call_with_room(void (*function)(void *), void *argument);

/* The top of our signal stack that `sp` is on, whichever thread's it is; or 0. */
uintptr_t thread_signal_stack_top(uintptr_t sp);

/* The end of the readable memory that is known to follow `sp`: the top of the thread's own
 * stack, or just the end of the page on any other stack. Safe in a signal handler. */
uintptr_t thread_learn_stack(uintptr_t sp);

INLINE uintptr_t thread_stack_end(uintptr_t sp) {
    return likely(sp >= self.stack_low && sp < self.stack_high) ? self.stack_high
                                                                : thread_learn_stack(sp);
}
