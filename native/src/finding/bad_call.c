/* Findings that show in a call rather than in a fault: bad frees, and freed memory given to the
 * kernel. */
#include "finding/evidence.h"
#include "finding/finding.h"
#include "finding/stale.h"
#include "heap/canary.h"
#include "os/lock.h"
#include "os/maps.h"
#include "os/thread.h"
#include "trace/module.h"

#include <string.h>

struct stack_search {
    uintptr_t address, sp;
    bool found;
};

static void look_for_stack(const struct mapping *mapping, void *context) {
    struct stack_search *search = context;
    if (search->address >= mapping->start && search->address < mapping->end)
        search->found = strcmp(mapping->name, "[stack]") == 0 ||
                        (search->sp >= mapping->start && search->address >= search->sp &&
                         search->address < (uintptr_t)&self);
}

static const char *region_name(uintptr_t address, struct call call) {
    if (heap_holds(address))
        return "heap";
    if (module_link_map(address))
        return "global";
    struct stack_search search = {address, (uintptr_t)call.frame, false};
    runtime_lock();
    maps_each(look_for_stack, &search);
    runtime_unlock();
    return search.found ? "stack" : "unknown";
}

static void report_bad_free(uintptr_t address, struct call call, bool absorbed) {
    struct finding finding = {.kind = FINDING_INVALID_FREE,
                              .access = ACCESS_FREE,
                              .address = address,
                              .moment = finding_moment(stack_of_call(call)),
                              .call_frame = call.frame,
                              .absorbed = absorbed,
                              .from_canary = canary_resembles(address)};
    if (!evidence_find(address, &finding.object) || !object_reaches(&finding.object, address))
        finding.object = (struct object){0};
    if (finding.object.freed && finding.object.address == address)
        finding.kind = FINDING_DOUBLE_FREE;
    else if (!stale_explain_pointer(address, &finding))
        finding.region = region_name(address, call);
    finding_report(&finding);
}

void finding_bad_free(uintptr_t address, struct call call) {
    report_bad_free(address, call, false);
}

void finding_absorb_bad_free(uintptr_t address, struct call call) {
    report_bad_free(address, call, true);
}

bool finding_check_argument(uintptr_t address, const char *name, struct call call) {
    struct finding finding = {.kind = FINDING_USE_AFTER_FREE,
                              .access = ACCESS_SYSCALL,
                              .address = address,
                              .call_frame = call.frame,
                              .call_name = name};
    bool is_freed = evidence_find(address, &finding.object) && finding.object.freed &&
                    finding.object.record && object_reaches(&finding.object, address);
    if (!is_freed && !stale_explain_pointer(address, &finding))
        return false;
    finding.moment = finding_moment(stack_of_call(call));
    finding_report(&finding);
    return true;
}
