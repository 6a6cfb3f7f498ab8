/* What the runtime knows of the calling thread. Each function acts on that thread alone. */
#pragma once

#include "os/base.h"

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
    /* Objects made without an alias that the journal has not heard of yet. */
    uint32_t uncounted;
    _Atomic uint64_t *stripe;
    /* The part of the thread's own stack that is known to be readable. */
    uintptr_t stack_low, stack_high;
    bool stack_complete;
    void *signal_stack;
};

extern __thread struct thread self;

/* Allocations so far in this process. */
extern _Atomic uint64_t allocation_serial;

/* The number for a thread that is about to be created. */
uint32_t thread_next_number(void);

/* The calling thread's number; it gets one if it has none. Safe in a signal handler. */
uint32_t thread_number(void);

/* glibc's control block for the thread whose `self` is at `storage`. */
INLINE uintptr_t thread_control_block(uintptr_t storage) {
    uintptr_t own;
    __asm__("mov %%fs:0, %0" : "=r"(own));
    return storage + (own - (uintptr_t)&self);
}

/* Gives the thread a number, a coverage stripe and a signal stack. */
void thread_init(void);
void thread_deinit(void);
void thread_choose_stripe(void);

/* Our signal stack for this thread, as sigaltstack takes it; disabled if there is none. */
stack_t thread_signal_stack(void);

/* The end of the readable memory that is known to follow `sp`: the top of the thread's own
 * stack, or just the end of the page on any other stack. Safe in a signal handler. */
uintptr_t thread_learn_stack(uintptr_t sp);

INLINE uintptr_t thread_stack_end(uintptr_t sp) {
    return likely(sp >= self.stack_low && sp < self.stack_high) ? self.stack_high
                                                                : thread_learn_stack(sp);
}

/* Coverage. thread_count_protected returns the new object's serial number. */
uint64_t thread_count_protected(void);
NOINLINE void thread_count_lost(void);
NOINLINE void thread_flush_counts(void);

/* The allocations made so far. */
INLINE uint64_t thread_serial(void) {
    return atomic_load_explicit(&allocation_serial, memory_order_relaxed) + self.uncounted;
}

INLINE void thread_count_unprotected(void) {
    enum {
        BATCH = 256
    };
    if (unlikely(++self.uncounted == BATCH))
        thread_flush_counts();
}
