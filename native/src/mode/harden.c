/* --mode harden: no aliases and no stacks. Slots are random and guarded, and a freed one waits
 * until a scan finds no pointer to it. */
#include "heap/large/large.h"
#include "mode/large_object.h"
#include "mode/mode.h"
#include "mode/protected.h"
#include "mode/unprotected.h"
#include "os/lock.h"
#include "run/options.h"
#include "scan/reclaim_slots.h"

/* A thread reports what it has freed in steps of this much. */
#define REPORT_BYTES (64 * KIB)

static __thread size_t unreported_bytes;

static bool start(void) {
    plain_randomise(options.guard_percent);
    return true;
}

static void *allocate(size_t size, size_t alignment, struct call call) {
    if (unlikely(is_large(size, alignment)))
        return large_object_allocate(size, alignment, 0, reclaim_slots_if_due);
    return unprotected_allocate(size, alignment, call);
}

static SLOW_PATH void report_quarantined(void) {
    runtime_lock();
    quarantined_bytes += unreported_bytes;
    unreported_bytes = 0;
    reclaim_slots_if_due();
    runtime_unlock();
}

static void release(uintptr_t address, struct call call) {
    if (unlikely(!region_holds(REGION_PLAIN, address))) {
        if (!large_object_release(address, call, 0))
            finding_bad_free(address, call);
        return;
    }
    struct slot slot = plain_slot_at(address);
    size_t size = slot.span->slot_size;
    if (unlikely(!unprotected_close(address, slot, SLOT_QUARANTINED, call)))
        return;
    /* A dangling pointer must find no pointers in a freed object, as the scan does not follow them.
     * A long one is zeroed by the scan, and only if something does point to it. */
    if (likely(plain_has_short_slots(slot.span)))
        plain_zero(slot);
    unreported_bytes += size;
    if (unlikely(unreported_bytes >= REPORT_BYTES || options.reclaim_after))
        report_quarantined();
}

static void *resize(uintptr_t address, size_t size, struct call call) {
    if (region_holds(REGION_PLAIN, address) && unprotected_resize_in_place(address, size))
        return (void *)address;
    if (!large_object_can_resize(address, size))
        return mode_resize_by_copy(address, size, call);
    if (large_stretch(large_at(address), size))
        return (void *)address;
    return large_object_resize(address, size, call, 0, reclaim_slots_if_due);
}

const struct mode harden_mode = {
    .start = start,
    .allocate = allocate,
    .release = release,
    .resize = resize,
    .size_of = mode_size_of,
};
