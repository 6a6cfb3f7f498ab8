#include "process/finish.h"

#include "finding/fault.h"
#include "finding/overflow.h"
#include "finding/streams.h"
#include "mode/mode.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "os/world.h"
#include "process/heap_summary.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/options.h"
#include "run/roster.h"
#include "scan/leaks.h"
#include "trace/module.h"
#include "trace/unwind.h"

#include <stdio.h>

extern void *__libc_stack_end;

struct last_checks {
    /* The program's registers; or NULL, and where its part of the stack starts. */
    const ucontext_t *context;
    uintptr_t sp;
    bool found_fatal_bug, is_exec;
};

/* Then only libc's frames and _start are left, and what the stack still holds is litter. */
static NOINLINE bool main_has_returned(void) {
    site_id frames[16];
    size_t depth = unwind(cursor_of_caller(__builtin_frame_address(0)), frames, COUNT_OF(frames));
    const struct link_map *libc = module_link_map((uintptr_t)NEXT(fflush));
    for (size_t i = 0; i + 1 < depth; i++)
        if (module_link_map(site_get(frames[i])->address) != libc)
            return false;
    return thread_number() == 1 && depth > 1 && depth < COUNT_OF(frames) &&
           module_link_map(site_get(frames[depth - 1])->address) == symbols_executable();
}

static void check_leaks(const struct last_checks *checks) {
    signal_set mask = sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
    bool stopped = world_stop();
    if (!stopped || !leaks_find(checks->context, checks->sp, heap_summary_add))
        journal_warn("leaks were not checked: that needs /proc, a free descriptor, and threads "
                     "that do not block signal 33");
    else
        heap_summary_write();
    if (stopped)
        world_resume();
    sys_signal_mask(SIG_SETMASK, mask);
}

static void check_all(void *argument) {
    const struct last_checks *checks = argument;
    if (mode.finish)
        mode.finish();
    /* Memcheck counts no leak in a program that execs. */
    if (options.leaks && !(checks->is_exec && options.loss_records))
        check_leaks(checks);
    overflow_check_all();
}

/* The lock keeps the other threads from unmapping what we read. They may be anywhere else in
 * `malloc` or `free`, and so may this one, under a signal handler. */
static void check_and_sign_off(void *argument) {
    ASSERT_LOCKED();
    struct last_checks *checks = argument;
    signal_set mask = sys_signal_mask(SIG_SETMASK, ALL_SIGNALS & ~FAULT_SIGNALS);
    coverage_flush();
    if (!disposition_is_intact())
        journal_warn("uses after free may have gone unseen, as the program replaced our handler of "
                     "SIGSEGV or SIGBUS by a raw system call; install it through libc's sigaction");
    finding_put_off_end();
    if (!fault_try(check_all, checks))
        journal_warn("the last checks were cut short, as a part of the heap could not be read; "
                     "the program may have protected or unmapped it by a raw system call");
    checks->found_fatal_bug |= finding_end_was_put_off();
    roster_sign_off();
    sys_signal_mask(SIG_SETMASK, mask);
}

/* Takes the lock. Returns whether the checks ran. */
static bool check_if_due(struct last_checks *checks) {
    bool is_interrupted = runtime_lock_is_held();
    runtime_lock();
    if (is_interrupted)
        roster_explain(JOURNAL_SEAT_INTERRUPTED);
    if (is_interrupted || !roster_is_signed_in())
        return false;
    thread_call_with_room(check_and_sign_off, checks);
    return true;
}

NOINLINE void runtime_finish(const ucontext_t *context, bool flush) {
    __builtin_unwind_init(); /* without a context, the registers are roots here */
    if (!runtime_is_checking || !process_owns_memory())
        return;
    struct last_checks checks = {.context = context, .sp = arch_stack_pointer()};
    if (!context && options.leaks && main_has_returned())
        checks.sp = (uintptr_t)__libc_stack_end;
    if (flush && !runtime_lock_is_held() && self.phase != THREAD_BUSY) {
        finding_put_off_end();
        streams_check(0, "exit", THIS_CALL(ENTRY_NONE));
        checks.found_fatal_bug = finding_end_was_put_off();
        heap_summary_release_libraries();
    }
    check_if_due(&checks);
    runtime_unlock();
    if (!checks.found_fatal_bug)
        return;
    if (flush)
        fflush(NULL);
    finding_end_process();
}

void finish_by_signal(const ucontext_t *context) {
    world_hurry();
    if (roster_is_signed_in())
        thread_call_with_room(check_and_sign_off, &(struct last_checks){.context = context});
}

/* A stop signal that was still pending would kill the new program, so the lock is kept. */
bool finish_before_exec(uintptr_t sp) {
    struct last_checks checks = {.sp = sp, .is_exec = true};
    bool signed_off = check_if_due(&checks);
    if (checks.found_fatal_bug)
        finding_end_process();
    return signed_off;
}

void finish_after_failed_exec(bool signed_off) {
    if (signed_off)
        roster_sign_in_again();
    runtime_unlock();
}
