#include "object/policy.h"

#include "finding/finding.h"
#include "finding/quarantine.h"
#include "os/options.h"

#include <string.h>

struct policy policy;

size_t policy_size_of(uintptr_t address) {
    struct object object;
    return census_find(address, &object) && !object.freed && object.address == address ? object.size
                                                                                       : 0;
}

/* With --keep-going, a realloc of a freed object gets what is left of its contents. */
static SLOW_PATH void *resize_invalid(uintptr_t address, size_t size, struct call call) {
    finding_bad_free(address, call);
    struct object object;
    size_t saved_size = 0;
    const char *saved = options.keep_going && census_find(address, &object) && object.freed
                            ? quarantine_find(&object, &saved_size)
                            : NULL;
    void *fresh = policy.allocate(size, GRANULE, call);
    return fresh && saved ? memcpy(fresh, saved, lesser(size, saved_size)) : fresh;
}

void *policy_resize_by_copy(uintptr_t address, size_t size, struct call call) {
    struct object old;
    if (unlikely(!census_find(address, &old) || old.freed || old.address != address))
        return resize_invalid(address, size, call);
    void *fresh = policy.allocate(size, GRANULE, call);
    if (likely(fresh)) {
        memcpy(fresh, (const void *)old.bytes, lesser(size, old.size));
        policy.release(address, call);
    }
    return fresh;
}
