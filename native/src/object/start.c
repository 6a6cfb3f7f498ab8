#include "object/start.h"

#include "backend/backend.h"
#include "finding/debug.h"
#include "finding/fault.h"
#include "finding/quarantine.h"
#include "heap/canary.h"
#include "object/policy.h"
#include "object/rivals.h"
#include "os/journal.h"
#include "os/options.h"
#include "os/process.h"

#include <string.h>

bool runtime_is_checking;

static const struct policy *named_policy(void) {
    if (strcmp(options.mode, "detect") == 0)
        return options.sample ? &sample_policy : &detect_policy;
    if (strcmp(options.mode, "harden") == 0)
        return &harden_policy;
    if (strcmp(options.mode, "survive") == 0)
        return &survive_policy;
    return NULL;
}

/* Returns why the process cannot be checked, or NULL. */
static const char *prepare(const char *bad_option) {
    static char message[256];
    if (bad_option) {
        text_add(&TEXT_IN(message), "the value of %s is not valid; see `dangzero run --help`",
                 bad_option);
        return message;
    }
    const struct policy *chosen = named_policy();
    if (!chosen)
        return "DANGZERO_MODE must be detect, harden or survive";
    const char *problem = rivals_find();
    if (problem || (problem = backend_choose()))
        return problem;

    regions_init(chosen == &harden_policy);
    canary_init();
    if (!sites_init() || (options.keep_going && !quarantine_init()) ||
        (chosen->start && !chosen->start()))
        return "there is no address space for the runtime's tables; raise `ulimit -v`";
    policy = *chosen;
    return NULL;
}

bool runtime_start(void) {
    const char *bad_option = options_init(process_init());
    journal_init();
    const char *problem = prepare(bad_option);
    if (problem) {
        policy = foreign_policy;
        journal_refuse(problem);
        return false;
    }
    rivals_take_charge();
    fault_init();
    journal_add(JOURNAL_WORD_PROCESSES, 1);
    debug_init();
    runtime_is_checking = true;
    return true;
}
