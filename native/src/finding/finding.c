#include "finding/finding.h"

#include "finding/core/core.h"
#include "finding/debug.h"
#include "finding/event.h"
#include "finding/keep_going/seen.h"
#include "finding/scripted.h"
#include "heap/free_paths.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/sys.h"
#include "os/thread.h"
#include "os/world.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/options.h"
#include "run/roster.h"
#include "scan/holders.h"

#include <stdlib.h>

/* A process with many findings and a big heap stops looking for holders after this long. */
#define HOLDERS_BUDGET_NS ((uint64_t)5 * 1000 * 1000 * 1000)

struct moment finding_moment(stack_id stack) {
    return (struct moment){stack, thread_number(), allocations_so_far()};
}

/* The thread may be on a small stack of the program's. With signals blocked and the lock held, it
 * can borrow ours. */
static void run_with_room(void (*function)(void *), const void *argument) {
    static _Alignas(16) char stack[128 * KIB];
    static bool in_use;
    runtime_lock();
    signal_set mask = sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
    if (in_use) {
        function((void *)argument);
    } else {
        in_use = true;
        call_on_stack(function, (void *)argument, stack + sizeof stack);
        in_use = false;
    }
    sys_signal_mask(SIG_SETMASK, mask);
    runtime_unlock();
}

static const struct holders *find_holders(const struct finding *finding) {
    static struct holders holders;
    static uint64_t spent_ns;
    /* Without either, our own part of the stack would pass for the program's. */
    if (!finding->context && !finding->call_frame)
        return NULL;
    if (!kind_has(finding->kind, DANGLES) || !finding->object.record ||
        spent_ns > HOLDERS_BUDGET_NS || !world_stop())
        return NULL;
    uint64_t start = sys_monotonic_ns();
    bool found = holders_find(&finding->object, finding->context, finding->call_frame, &holders);
    world_resume();
    spent_ns += sys_monotonic_ns() - start;
    return found ? &holders : NULL;
}

static __thread enum {
    END_AT_ONCE,
    END_LATER,
    END_IS_DUE
} end_of_process;

void finding_put_off_end(void) {
    end_of_process = END_LATER;
}

bool finding_end_was_put_off(void) {
    bool is_due = end_of_process == END_IS_DUE;
    end_of_process = END_AT_ONCE;
    return is_due;
}

static bool ends_process(const struct finding *finding) {
    return !options.keep_going && !finding->absorbed && kind_has(finding->kind, FATAL);
}

static void tell_if_unwatched(const struct finding *finding) {
    char line[512];
    struct text text = TEXT_IN(line);
    text_add(&text, "%s in process %d; see `dangzero report text`", kind_name(finding->kind),
             sys(SYS_getpid));
    if (!journal_is_watched() && *options.journal)
        journal_print(line);
}

static void record(void *argument) {
    ASSERT_SIGNALS_BLOCKED();
    const struct finding *finding = argument;
    journal_add(JOURNAL_WORD_FINDINGS, 1);
    if (options.fast && finding->object.freed)
        free_path_keep_exact(finding->object.allocation.stack, finding->object.release.stack);
    coverage_flush();
    bool wants_core = options.core && !kind_has(finding->kind, SUMMARY) && !finding->absorbed;
    const char *core = wants_core ? core_write(finding) : NULL;
    seen_add(finding, event_write_finding(finding, find_holders(finding), core));
    tell_if_unwatched(finding);
}

void finding_report(const struct finding *finding) {
    runtime_lock();
    bool is_new = kind_has(finding->kind, SUMMARY) || !seen_again(finding);
    bool fatal = ends_process(finding);
    if (is_new || fatal)
        debug_remember(finding);
    if (is_new) {
        context_capture(&core_caller);
        run_with_room(record, finding);
    }
    bool left_to_debugger = (is_new || fatal) && debug_on_finding(finding, fatal);
    bool ends = fatal && !left_to_debugger;
    if (ends && end_of_process != END_AT_ONCE) {
        end_of_process = END_IS_DUE;
        ends = false;
    }
    bool prints = ends && !options.abort && scripted_handles_crash(finding);
    if (ends && !options.abort && !prints)
        finding_end_process();
    /* The program's handler may wait for its other threads, or never return. */
    runtime_unlock();
    if (prints)
        scripted_print_crash(finding);
    if (ends)
        finding_end_process();
}

void finding_end_process(void) {
    /* With --keep-going the CLI may suppress the finding, and the run must then not be clean. */
    if (options.keep_going)
        roster_explain(JOURNAL_SEAT_FINDING);
    else
        roster_sign_off();
    if (options.abort) {
        self.phase = THREAD_READY; /* a fuzzer's handler allocates */
        abort();
    }
    sys_exit((int)options.error_exitcode);
}

static void record_crash(void *argument) {
    coverage_flush();
    event_write_crash(argument);
}

void finding_note_crash(const siginfo_t *info, const ucontext_t *context) {
    run_with_room(record_crash, &(struct finding){.signal = info, .context = context});
    debug_on_crash();
}
