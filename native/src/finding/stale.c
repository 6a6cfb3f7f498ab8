#include "finding/stale.h"

#include "heap/poison.h"

void stale_report_write(uintptr_t address) {
    struct finding finding = {.kind = FINDING_USE_AFTER_FREE,
                              .access = ACCESS_WRITE,
                              .address = address,
                              .noticed = "batch"};
    if (heap_find(address, &finding.object))
        finding_report(&finding);
}

bool stale_explain_pointer(uintptr_t address, struct finding *finding) {
    struct object object;
    if (!poison_holds(address) || !heap_find(poison_source(address), &object) || !object.freed)
        return false;
    finding->kind = FINDING_USE_AFTER_FREE;
    finding->access = ACCESS_READ;
    finding->object = object;
    finding->address = object.address;
    finding->noticed = "pointer";
    return true;
}
