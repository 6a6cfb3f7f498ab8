#include "process/finish.h"

#include "finding/overflow.h"
#include "mode/mode.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "os/world.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/options.h"
#include "scan/leaks.h"
#include "trace/module.h"
#include "trace/unwind.h"

#include <stdio.h>

extern void *__libc_stack_end;

static void flush_streams(void) {
    fflush(NULL);
}

static void report_leak(const struct leak *leak) {
    finding_report(&(struct finding){.kind = FINDING_LEAK,
                                     .address = leak->example.address,
                                     .object = leak->example,
                                     .count = leak->count,
                                     .bytes = leak->bytes,
                                     .indirect_bytes = leak->indirect_bytes});
}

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

static NOINLINE void check_leaks(const ucontext_t *context) {
    __builtin_unwind_init();
    uintptr_t sp = arch_stack_pointer();
    if (!context && main_has_returned())
        sp = (uintptr_t)__libc_stack_end;
    runtime_lock();
    signal_set mask = sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
    bool stopped = world_stop();
    if (!stopped || !leaks_find(context, sp, report_leak))
        journal_warn("leaks were not checked: that needs /proc, a free descriptor, and threads "
                     "that do not block signal 33");
    if (stopped)
        world_resume();
    sys_signal_mask(SIG_SETMASK, mask);
    runtime_unlock();
}

void runtime_finish(const ucontext_t *context, bool flush) {
    static atomic_flag finished;
    if (!runtime_is_checking || !process_owns_memory())
        return;
    coverage_flush();
    if (self.phase == THREAD_BUSY || atomic_flag_test_and_set(&finished))
        return;
    if (mode.finish)
        mode.finish();
    if (options.leaks)
        check_leaks(context);
    overflow_check_all(flush ? flush_streams : NULL);
}
