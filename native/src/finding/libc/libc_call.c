#include "finding/libc/libc_call.h"

#include "arch/arch.h"
#include "finding/overflow.h"
#include "finding/stale.h"
#include "heap/shared.h"
#include "os/sys.h"
#include "run/options.h"

#include <string.h>

enum {
    /* A pointer this near to an object, or within the object's own length of it, came from it. */
    NEAR = 256,
    /* How much of the caller's frame is searched for the object that a pointer strayed from. */
    CALLER_WORDS = 24,
};

#define STRAY_REACH (64 * KIB)

static __thread bool is_in_reported_call;
static __thread unsigned overrun_faults;

static bool is_near(const struct object *object, uintptr_t address) {
    return object_distance(object, address) <= greater(NEAR, lesser(object->size, PAGE / 2));
}

/* Among the objects on the address's page and on the two beside it. */
static struct object nearest_to(uintptr_t address) {
    struct object nearest = {0}, object;
    for (uintptr_t at = address - PAGE; at <= address + PAGE; at += PAGE)
        if (heap_find(at, &object) && object.record &&
            object_distance(&object, address) < object_distance(&nearest, address))
            nearest = object;
    return nearest;
}

bool libc_call_meets_freed(struct libc_call *call, uintptr_t address) {
    struct object nearest = nearest_to(address);
    bool is_freed = nearest.freed && is_near(&nearest, address);
    call->has_freed |= is_freed;
    if (is_freed) /* so that the call faults, as it would without --fast */
        shared_close_if_queued(nearest.address, stale_report_write);
    return is_freed;
}

/* The nearest live object whose start the caller keeps in its frame. */
static struct object held_by_caller(struct call call, uintptr_t address,
                                    const struct object *candidate, bool *holds_candidate) {
    struct object nearest = {0}, object;
    uintptr_t known_page = 0;
    const uintptr_t *frame = (const uintptr_t *)frame_caller_sp(call.frame);
    for (const uintptr_t *word = frame; word < frame + CALLER_WORDS; word++) {
        if (!sys_readable_next((uintptr_t)word, &known_page))
            break;
        if (*word == candidate->address)
            *holds_candidate = true;
        else if (heap_find(*word, &object) && object.record && !object.freed &&
                 object.address == *word &&
                 object_distance(&object, address) <
                     lesser(STRAY_REACH, object_distance(&nearest, address)))
            nearest = object;
    }
    return nearest;
}

/* A pointer that has left its own pages lands beside some other object, which is not to blame. */
static void choose_object(struct finding *finding, uintptr_t address, size_t bytes,
                          struct call call) {
    struct object nearest = nearest_to(address);
    if (!nearest.freed && object_reaches(&nearest, address)) {
        finding->object = nearest;
        return;
    }
    bool is_held = false, is_close = !nearest.freed && is_near(&nearest, address);
    bool runs_into_it = bytes != UNKNOWN_BYTES && nearest.address - address < bytes;
    struct object held = held_by_caller(call, address, &nearest, &is_held);
    if (is_close)
        finding->object = nearest;
    if (!is_close || !runs_into_it)
        finding->overrun_of = held.address || is_close || !is_held ? held : nearest;
}

void libc_call_outside(struct libc_call *call, uintptr_t address, size_t bytes,
                       enum access access) {
    if (strcmp(options.mode, "detect") != 0 || libc_call_meets_freed(call, address))
        return;
    struct finding finding = {.kind = FINDING_HEAP_OVERFLOW,
                              .access = access,
                              .address = address,
                              .call_frame = call->call.frame,
                              .call_name = call->name,
                              .libc_call = {address, bytes, call->is_system}};
    choose_object(&finding, address, bytes, call->call);
    if (object_reaches(&finding.object, address))
        finding.address = finding.object.address + finding.object.size;
    if (access == ACCESS_WRITE)
        overflow_excuse(address, bytes == UNKNOWN_BYTES ? PAGE : bytes);
    if (call->is_settled)
        return;
    call->reported = true;
    finding.moment = finding_moment(stack_of_call(call->call));
    finding_report(&finding);
}

void libc_call_begin(struct libc_call *call) {
    call->earlier_faults = overrun_faults;
    is_in_reported_call = call->reported;
}

void libc_call_end(struct libc_call *call) {
    is_in_reported_call = false;
    call->is_settled = call->reported || call->earlier_faults != overrun_faults;
}

bool libc_call_covers_fault(void) {
    overrun_faults++;
    return is_in_reported_call && options.keep_going;
}
