#include "process/start.h"

#include "backend/backend.h"
#include "finding/debug.h"
#include "finding/fault.h"
#include "heap/canary.h"
#include "heap/saved_contents.h"
#include "mode/mode.h"
#include "os/invocation.h"
#include "os/lock.h"
#include "os/process.h"
#include "process/fatal_signals.h"
#include "process/heap_summary.h"
#include "process/other_allocators.h"
#include "process/skip.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/options.h"
#include "run/roster.h"

#include <string.h>

static const struct mode *named_mode(void) {
    if (strcmp(options.mode, "detect") == 0 && strcmp(options.bounds, "none") != 0)
        return &bounds_mode;
    if (strcmp(options.mode, "detect") == 0)
        return options.sample ? &sample_mode : options.fast ? &fast_mode : &detect_mode;
    return strcmp(options.mode, "harden") == 0 ? &harden_mode : &survive_mode;
}

/* Returns why the process cannot be checked, or NULL. */
static const char *prepare(const char *bad_option) {
    static char message[256];
    if (bad_option) {
        text_add(&TEXT_IN(message), "the value of %s is not valid; see `dangzero run --help`",
                 bad_option);
        return message;
    }

    const char *problem = other_allocators_find();
    if (problem || (problem = backend_choose()))
        return problem;

    /* Where revoking is no system call, it costs less than the poison would. */
    options.fast &= backend->maps_spans;
    const struct mode *chosen = named_mode();
    options.fast = chosen == &fast_mode;
    regions_init(chosen == &harden_mode);
    canary_init();
    if (!sites_init() || (options.keep_going && !contents_init()) ||
        (chosen->start && !chosen->start()))
        return "there is no address space for the runtime's tables; raise `ulimit -v`";
    mode = *chosen;
    heap_summary_start();
    return NULL;
}

/* The wrappers of exec still work, so what it starts is checked. The journal says why it is not. */
static bool stand_aside(void) {
    mode = foreign_mode;
    roster_sign_in_program();
    roster_sign_off();
    return false;
}

bool runtime_start(void) {
    char **environment = process_init();
    const char *bad_option = options_init(environment);
    journal_init();
    if (skip_this_program())
        return stand_aside();
    runtime_lock();
    const char *problem = prepare(bad_option);
    runtime_unlock();
    if (problem) {
        journal_refuse(problem);
        return stand_aside();
    }
    invocation_note(environment);
    other_allocators_take_charge();
    fault_init(fatal_signals_die);
    fatal_signals_catch();
    roster_sign_in_program();
    journal_add(JOURNAL_WORD_PROCESSES, 1);
    debug_init();
    runtime_is_checking = true;
    return true;
}
