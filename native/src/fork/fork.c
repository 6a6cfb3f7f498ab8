#include "fork/fork.h"

#include "alias/alias.h"
#include "finding/debug.h"
#include "finding/disposition.h"
#include "finding/fault.h"
#include "finding/ghost.h"
#include "finding/seen.h"
#include "fork/own_storage.h"
#include "fork/snapshot.h"
#include "os/journal.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/thread.h"
#include "os/world.h"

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
    uintptr_t copy;
    signal_set mask;
    /* The program's signal stack, if that is a heap object and ours stands in for it. */
    stack_t signal_stack;
} forking;

static void let_lock_owner_run(void);

static void freeze(void) {
    runtime_lock();
    if (!span_count)
        return; /* the kernel copies private memory at one instant by itself */
    forking.stopped = world_stop();
    if (backend->maps_spans) {
        if (!forking.stopped)
            WARN_ONCE("other threads could not be stopped for a fork, so the child's heap may be "
                      "older than its globals: that needs /proc, a free descriptor, and threads "
                      "that do not block signal 33");
        forking.copy = snapshot_take(forking.stopped);
        own_storage_detach();
    }
    world_on_deadlock(let_lock_owner_run);
}

static void thaw(void) {
    world_on_deadlock(NULL);
    own_storage_attach();
    if (forking.stopped)
        world_resume();
    if (forking.copy)
        snapshot_drop(forking.copy);
    forking.stopped = false;
    forking.copy = 0;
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
    if (!region_holds(REGION_ALIASES, (uintptr_t)theirs->ss_sp) ||
        sys(SYS_sigaltstack, &ours, NULL) < 0)
        theirs->ss_sp = NULL;
}

void fork_prepare(void) {
    /* A handler would change the heap after the copy. The child's first fault must arrive. */
    forking.mask =
        sys_signal_mask(SIG_SETMASK, ALL_SIGNALS & ~FAULT_SIGNALS & ~signal_bit(STOP_SIGNAL));
    leave_heap_signal_stack();
    thread_flush_counts();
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
    sys_exit(EXIT_DANGZERO_FAILED);
}

static void rebuild(void) {
    forking.rebuilt = true;
    process.pid = sys(SYS_getpid);
    world_forget();
    ghosts_forget();
    seen_forget();
    debug_in_child();
    thread_choose_stripe();
    alias_forget_views();
    if (backend->restart)
        backend->restart();
    bool has_heap =
        !span_count || !backend->maps_spans || (forking.copy && snapshot_adopt(forking.copy));
    if (has_heap)
        own_storage_attach();
    if (!has_heap || !views_rebuild())
        give_up("a forked child was ended, as there was no memory to copy its heap; raise "
                "`ulimit -v`, or `ulimit -l` if it locks its memory");
    forking.stopped = false;
    forking.copy = 0;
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
    if (!region_holds(REGION_ALIASES, (uintptr_t)info->si_addr) || sys_readable(SPANS_BASE))
        return false;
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
    long stack = -1;
    if (region_holds(REGION_ALIASES, (uintptr_t)__builtin_frame_address(0)))
        stack = sys(SYS_mmap, NULL, TEMPORARY_STACK_BYTES, PROT_READ_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack < 0) {
        function(argument);
        return;
    }
    sys_call_on_stack(function, argument, (char *)stack + TEMPORARY_STACK_BYTES);
    sys(SYS_munmap, stack, TEMPORARY_STACK_BYTES);
}
