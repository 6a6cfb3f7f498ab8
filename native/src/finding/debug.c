#include "finding/debug.h"

#include "backend/backend.h"
#include "finding/debug_notice.h"
#include "finding/preview.h"
#include "heap/saved_contents.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/sys.h"
#include "os/thread.h"
#include "os/thread_table.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/options.h"

#include <string.h>

struct debug_state debug_state;

static size_t generation;
static uint16_t fork_count;

static uint64_t hash_text(uint64_t hash, const char *text) {
    while (text && *text)
        hash = hash_mix(hash, (unsigned char)*text++);
    return hash;
}

static void copy_name(char field[DEBUG_NAME_BYTES], const char *name) {
    field[0] = '\0';
    text_add(&(struct text){field, 0, DEBUG_NAME_BYTES - 1}, "%s", name ? name : "");
}

void debug_init(void) {
    /* Without argv[0], which GDB spells its own way. */
    const char *arguments = strstr(process.command, "\",\"");
    debug_state.lineage.origin = hash_text(hash_text(0, process.program), arguments);
    copy_name(debug_state.mode, options.mode);
    notice_give((struct notice){.kind = NOTICE_START});
    contents_are_wanted =
        options.keep_going || options.core || journal_words[JOURNAL_WORD_DEBUGGEE];
    debug_state.stop_at_allocation = journal_words[JOURNAL_WORD_RERUN_ALLOCATION];
    debug_state.stops_at_frees = journal_words[JOURNAL_WORD_RERUN_FREE] != 0;
}

void debug_before_fork(void) {
    fork_count++;
}

void debug_in_child(void) {
    if (generation < DEBUG_GENERATIONS)
        debug_state.lineage.births[generation++] = fork_count;
    fork_count = 0;
}

/* Whether this is the process that the rerun is after, or an ancestor that has yet to fork it. */
static bool is_wanted(void) {
    const struct lineage *wanted = (const void *)&journal_words[JOURNAL_WORD_RERUN_LINEAGE];
    const struct lineage *own = &debug_state.lineage;
    if (wanted->origin != own->origin ||
        memcmp(wanted->births, own->births, generation * sizeof *own->births) != 0)
        return false;
    uint16_t next = generation < DEBUG_GENERATIONS ? wanted->births[generation] : 0;
    return !next || fork_count < next;
}

SLOW_PATH void debug_check_allocation(uintptr_t address) {
    if (journal_words[JOURNAL_WORD_RERUN_ALLOCATION] && is_wanted())
        notice_insist((struct notice){.kind = NOTICE_ALLOCATION, .address = address});
}

static bool is_watched(uint64_t serial) {
    for (size_t i = 0; i < DEBUG_WATCHES && debug_state.watched[i]; i++)
        if (debug_state.watched[i] == serial)
            return true;
    return false;
}

__attribute__((noinline)) void debug_check_free(uintptr_t address, uint64_t serial,
                                                stack_id stack) {
    struct notice notice = {NOTICE_FREE, stack, address, allocations_so_far(), false};
    if (serial == journal_words[JOURNAL_WORD_RERUN_FREE] && is_wanted())
        notice_insist(notice);
    else if (is_watched(serial))
        notice_give(notice);
}

void debug_remember(const struct finding *finding) {
    ASSERT_LOCKED();
    struct debug_finding *kept = &debug_state.findings[debug_state.finding_count % DEBUG_FINDINGS];
    *kept = (struct debug_finding){.finding = *finding, .thread = arch_thread_pointer()};
    if (finding->context) {
        kept->pc = context_pc(finding->context);
        kept->sp = context_sp(finding->context);
    } else if (finding->call_frame) {
        kept->pc = frame_return_address(finding->call_frame);
        kept->sp = frame_caller_sp(finding->call_frame);
    }
    copy_name(kept->call_name, finding->call_name);
    copy_name(kept->region, finding->region);
    copy_name(kept->noticed, finding->noticed);
    /* So that a core has them. */
    thread_table_name(finding->moment.thread);
    thread_table_name(finding->object.release.thread);
    thread_table_name(finding->object.allocation.thread);
    debug_state.finding_count++;
}

static bool stop_in_debugger(const struct finding *finding, bool fatal) {
    if (!finding->signal) {
        if (!notice_insist((struct notice){.kind = NOTICE_CALL}))
            notice_trap_if_traced();
        return false;
    }
    /* GDB swallows our signal if it has a breakpoint there, and stops at the real fault instead. */
    static __thread uintptr_t shown; /* inverted, or it would count as a holder */
    if (fatal && shown == ~finding->address)
        return false;
    /* A debugger without the extension has stopped at the fault already. */
    if (!notice_insist((struct notice){.kind = NOTICE_FAULT}))
        return false;
    shown = ~finding->address;
    siginfo_t info = *finding->signal;
    info.si_errno = fatal ? MARK_END : MARK_GO_ON;
    return sys(SYS_rt_tgsigqueueinfo, sys(SYS_getpid), sys(SYS_gettid), info.si_signo, &info) == 0;
}

bool debug_on_finding(const struct finding *finding, bool fatal) {
    if (finding->absorbed || kind_has(finding->kind, SUMMARY))
        return false;
    if (journal_words[JOURNAL_WORD_DEBUGGEE])
        preview_open(finding);
    bool stops_later = stop_in_debugger(finding, fatal);
    if (!stops_later)
        preview_close();
    return stops_later;
}

void debug_on_step(uintptr_t pc, uintptr_t address) {
    /* Only the guest's gdbserver needs this. At a breakpoint, a newer kernel would also deliver
     * the signal that stop_in_debugger has queued, blocked as it is. */
    if (!journal_words[JOURNAL_WORD_DEBUGGEE] || backend != &kml_backend)
        return;
    struct notice notice = {.kind = NOTICE_STEP, .address = pc};
    (void)sys_try_copy(&notice.serial, address, sizeof notice.serial);
    notice_give(notice);
}

void debug_on_crash(void) {
    notice_give((struct notice){.kind = NOTICE_CRASH});
}

bool debug_on_signal(const siginfo_t *info) {
    if (info->si_errno == MARK_END)
        finding_end_process();
    if (info->si_errno == MARK_GO_ON) {
        runtime_lock();
        preview_close();
        runtime_unlock();
    }
    if (info->si_errno == MARK_SUMMONS)
        notice_relay_summons();
    return info->si_errno == MARK_SUMMONS || info->si_errno == MARK_GO_ON;
}
