#include "process/fork.h"

#include "backend/backend.h"
#include "finding/debug.h"
#include "finding/fault.h"
#include "finding/keep_going/seen.h"
#include "heap/shared.h"
#include "os/disposition.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/process.h"
#include "os/thread.h"
#include "os/world.h"
#include "process/fatal_signals.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/roster.h"

#include <sys/single_threaded.h>

#define TEMPORARY_STACK_BYTES (256 * KIB)

enum {
    /* The exit status of a child that could not be given a heap. */
    EXIT_DANGZERO_FAILED = 125,
    RESCUE_PAUSE_NS = 200 * 1000,
};

void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

static __thread struct {
    bool active, stopped, rebuilt, holds_streams;
    signal_set mask;
    /* The program's signal stack, if that is a heap object and ours stands in for it. */
    stack_t signal_stack;
} forking;

static void let_lock_owner_run(void);

static void freeze(void) {
    runtime_lock();
    if (!shared_is_used())
        return; /* the kernel copies private memory at one instant by itself */
    forking.stopped = world_stop();
    if (shared_needs_copy() && !forking.stopped)
        WARN_ONCE("other threads could not be stopped for a fork, so the child's heap may be "
                  "older than its globals: that needs /proc, a free descriptor, and threads "
                  "that do not block signal 33");
    shared_prepare_fork(forking.stopped);
    world_on_deadlock(let_lock_owner_run);
}

static void thaw(void) {
    world_on_deadlock(NULL);
    shared_resume_parent();
    if (forking.stopped)
        world_resume();
    shared_drop_copy();
    forking.stopped = false;

    runtime_unlock();
}

/* libc's fork waits for a lock that a stopped thread holds. It has not forked yet, so the heap can
 * be copied again. */
static void let_lock_owner_run(void) {
    thaw();
    sys_signal_mask(SIG_UNBLOCK, signal_bit(STOP_SIGNAL));
    sys(SYS_nanosleep, &(struct timespec){.tv_nsec = RESCUE_PAUSE_NS}, NULL);
    freeze();
}

static void leave_heap_signal_stack(void) {
    stack_t *theirs = &forking.signal_stack, ours = thread_signal_stack();
    sys(SYS_sigaltstack, NULL, theirs);
    if (!shared_holds((uintptr_t)theirs->ss_sp) || sys(SYS_sigaltstack, &ours, NULL) < 0)
        theirs->ss_sp = NULL;
}

void fork_prepare(void) {
    /* A handler would change the heap after the copy. The child's first fault must arrive. */
    forking.mask =
        sys_signal_mask(SIG_SETMASK, ALL_SIGNALS & ~FAULT_SIGNALS & ~signal_bit(STOP_SIGNAL));
    leave_heap_signal_stack();
    coverage_flush();
    debug_before_fork();
    forking.active = true;
    forking.rebuilt = false;
    freeze();
}

static void finish(void) {
    forking.active = false;
    if (forking.signal_stack.ss_sp)
        sys(SYS_sigaltstack, &forking.signal_stack, NULL);
    sys_signal_mask(SIG_SETMASK, forking.mask);
}

void fork_in_parent(void) {
    thaw();
    finish();
}

static _Noreturn void give_up(const char *why) {
    journal_warn(why);
    roster_sign_off(); /* the warning speaks for it */
    sys_exit(EXIT_DANGZERO_FAILED);
}

static void rebuild(void) {
    forking.rebuilt = true;
    process.pid = process_id();
    process.inherited_objects = allocations_so_far();
    roster_sign_in_child();
    fatal_signals_catch();
    world_forget();
    seen_forget();
    debug_in_child();
    coverage_choose_stripe();
    if (!shared_rebuild_child())
        give_up("a forked child was ended, as there was no memory to copy its heap; raise "
                "`ulimit -v`, or `ulimit -l` if it locks its memory");
    forking.stopped = false;
}

void fork_in_child(void) {
    if (!forking.rebuilt)
        rebuild();
    runtime_unlock();
    finish();
}

void fork_prepare_libc(void) {
    forking.holds_streams = !__libc_single_threaded;
    if (forking.holds_streams)
        _IO_list_lock();
    fork_prepare();
}

void fork_in_parent_libc(void) {
    thaw();
    if (forking.holds_streams)
        _IO_list_unlock();
    finish();
}

void fork_in_child_libc(void) {
    _IO_list_resetlock();
    fork_in_child();
}

/* libc writes to heap objects in the child before it runs any handler. */
static bool rebuild_at_first_touch(const siginfo_t *info, ucontext_t *context) {
    (void)context;
    if (!shared_holds((uintptr_t)info->si_addr) || !shared_is_missing())
        return false;
    if (!forking.active && seccomp_filters)
        return false; /* it may only seem missing, if the filter lets us ask nothing */
    if (!forking.active)
        give_up("a child was ended, as it was forked by a raw system call and so has no heap; "
                "fork through libc, or use --backend kml");
    rebuild();
    return true;
}

void fork_init(void) {
    if (backend->maps_spans)
        fault_add_rescuer(rebuild_at_first_touch);
}

void fork_run_off_heap(void (*function)(void *), void *argument) {
    char *stack = NULL;
    if (shared_holds((uintptr_t)__builtin_frame_address(0)))
        stack = memory_map(TEMPORARY_STACK_BYTES);
    if (!stack) {
        function(argument);
        return;
    }
    call_on_stack(function, argument, stack + TEMPORARY_STACK_BYTES);
    memory_unmap((uintptr_t)stack, TEMPORARY_STACK_BYTES);
}
