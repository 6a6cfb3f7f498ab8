#include "os/thread.h"

#include "os/lock.h"
#include "os/process.h"
#include "os/region.h"
#include "os/sys.h"

/* A handler of the program's that asks for an alternate stack, and has none, runs here too. */
#define SIGNAL_STACK_BYTES (256 * KIB)
/* A stack pointer further than this below the thread's stack is on some other stack. */
#define STACK_REACH (64 * MIB)

extern void *__libc_stack_end;

__thread struct thread self;

enum {
    MAIN_THREAD = 1
};
static _Atomic uint32_t last_number = MAIN_THREAD;

/* Linked through their lowest word. */
static void **idle_signal_stacks;
static size_t signal_stack_count;

uint32_t thread_next_number(void) {
    return atomic_fetch_add(&last_number, 1) + 1;
}

uint32_t thread_number(void) {
    if (unlikely(!self.number))
        self.number = sys(SYS_gettid) == process.pid ? MAIN_THREAD : thread_next_number();
    return self.number;
}

static void *take_signal_stack(void) {
    void **stack = idle_signal_stacks;
    if (stack) {
        idle_signal_stacks = *stack;
        return stack;
    }
    if (!region_grow(REGION_SIGNAL_STACKS, (signal_stack_count + 1) * SIGNAL_STACK_BYTES))
        return NULL;
    return (char *)region_table(REGION_SIGNAL_STACKS) + signal_stack_count++ * SIGNAL_STACK_BYTES;
}

stack_t thread_signal_stack(void) {
    if (!self.signal_stack)
        return (stack_t){.ss_flags = SS_DISABLE};
    return (stack_t){.ss_sp = self.signal_stack, .ss_size = SIGNAL_STACK_BYTES};
}

uintptr_t thread_signal_stack_top(uintptr_t sp) {
    uintptr_t base = regions[REGION_SIGNAL_STACKS].base;
    return region_holds(REGION_SIGNAL_STACKS, sp) ? base + round_up(sp - base, SIGNAL_STACK_BYTES)
                                                  : 0;
}

void thread_call_with_room(void (*function)(void *), void *argument) {
    if (!self.signal_stack || thread_signal_stack_top(arch_stack_pointer()))
        function(argument);
    else
        call_on_stack(function, argument, (char *)self.signal_stack + SIGNAL_STACK_BYTES);
}

void thread_init(void) {
    thread_number();

    runtime_lock();
    self.signal_stack = take_signal_stack();
    runtime_unlock();
    stack_t current = {0}, ours = thread_signal_stack();
    sys(SYS_sigaltstack, NULL, &current);
    if (current.ss_flags & SS_DISABLE)
        sys(SYS_sigaltstack, &ours, NULL);
}

void thread_deinit(void) {
    void **stack = self.signal_stack;
    stack_t current = {0}, none = {.ss_flags = SS_DISABLE};
    sys(SYS_sigaltstack, NULL, &current);
    if (!stack || (current.ss_sp == stack && sys(SYS_sigaltstack, &none, NULL) < 0))
        return;
    self.signal_stack = NULL;
    runtime_lock();
    *stack = idle_signal_stacks;
    idle_signal_stacks = stack;
    runtime_unlock();
}

/* glibc keeps a thread's own variables at the top of its stack. A stack that came from malloc has
 * no guard page to show where it ends, so nothing is remembered about it. */
static void find_stack_top(void) {
    uintptr_t top = (uintptr_t)(thread_number() == MAIN_THREAD ? __libc_stack_end : (void *)&self);
    self.stack_low = self.stack_high = top;
    self.stack_complete = region_of(top) != REGION_COUNT;
}

uintptr_t thread_learn_stack(uintptr_t sp) {
    if (!self.stack_high)
        find_stack_top();
    while (!self.stack_complete && sp < self.stack_low && self.stack_low - sp < STACK_REACH) {
        uintptr_t below = round_down(self.stack_low - 1, PAGE);
        if (sys_readable(below))
            self.stack_low = below;
        else
            self.stack_complete = true;
    }
    bool own = sp >= self.stack_low && sp < self.stack_high;
    return own ? self.stack_high : round_down(sp, PAGE) + PAGE;
}
