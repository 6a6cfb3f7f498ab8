#include "process/sandbox.h"

#include "backend/fallback.h"
#include "heap/shared.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "os/world.h"
#include "process/allocator.h"
#include "process/fatal_signals.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/options.h"
#include "run/roster.h"
#include "trace/module.h"

#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <string.h>

enum {
    /* 32 MiB for small objects. Address space only, until it is used. */
    SPANS_AHEAD = 16
};

void sandbox_vouch_for_modules(void) {
    object_enter_thread();
    if (!runtime_is_checking || sys(SYS_geteuid) != 0 || !process_owns_memory())
        return;
    runtime_lock();
    for (const struct link_map *each = symbols_executable(); each; each = each->l_next) {
        uint16_t id = module_of((uintptr_t)each->l_ld);
        if (id != NO_MODULE)
            journal_vouch(module_get(id)->path);
    }
    runtime_unlock();
}

/* A handler of ours that cannot end the process by the same signal would change how it dies. */
static bool can_pass_signals_on(void) {
    return seccomp_allows(SYS_rt_sigreturn) && seccomp_allows(SYS_rt_sigaction) &&
           seccomp_allows(SYS_getpid) && seccomp_allows(SYS_gettid) &&
           (seccomp_allows(SYS_rt_tgsigqueueinfo) || seccomp_allows(SYS_tgkill));
}

static void prepare(void) {
    sandbox_vouch_for_modules();
    backend_fall_back();
    if (!can_pass_signals_on())
        fatal_signals_step_aside();
    if (!seccomp_allows(SYS_rt_sigreturn))
        world_end_ticks();
    if (strcmp(options.mode, "detect") == 0 &&
        seccomp_will_refuse(SYS_mmap, 0, PAGE, PROT_READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
        shared_reserve(SPANS_AHEAD);
}

bool sandbox_before(long number, long first, long second, long third) {
    bool by_prctl = number == SYS_prctl && (int)first == PR_SET_SECCOMP;
    if (likely(!by_prctl && number != SYS_seccomp))
        return false;
    bool is_strict =
        by_prctl ? second == SECCOMP_MODE_STRICT : (int)first == SECCOMP_SET_MODE_STRICT;
    bool is_filter =
        by_prctl ? second == SECCOMP_MODE_FILTER : (int)first == SECCOMP_SET_MODE_FILTER;
    object_enter_thread();
    /* libseccomp asks what the kernel has by calls that are sure to fail. */
    if (!process_owns_memory() || (is_strict && !by_prctl && (second || third)))
        return false;
    runtime_lock();
    if (!(is_strict ? seccomp_add_strict() : is_filter && seccomp_add(third))) {
        runtime_unlock();
        return false;
    }
    if (runtime_is_checking)
        prepare();
    return true;
}

void sandbox_after(bool is_installed) {
    seccomp_settle(is_installed);
    if (is_installed)
        roster_explain(JOURNAL_SEAT_SANDBOXED);
    runtime_unlock();
}
