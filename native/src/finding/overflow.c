#include "finding/overflow.h"

#include "heap/canary.h"
#include "os/lock.h"
#include "os/sys.h"
#include "os/world.h"

/* A long overrun tramples the canaries of the objects that follow it in memory, and those must
 * not be blamed. These are the damaged objects near the one that was noticed, in order. */
#define NEARBY (256 * KIB)
enum {
    MAX_DAMAGED = 1024
};

struct damaged {
    uintptr_t address, bytes;
    size_t size;
    unsigned damage;
};

static struct damaged damaged[MAX_DAMAGED];
static size_t damaged_count;

static unsigned damage_of(const struct object *object) {
    if (!object->has_canary || object->freed)
        return 0;
    /* A large object's pages may have been protected by a raw system call. */
    if (object->record && object->bytes == object->address &&
        !sys_readable(object->bytes + object->size))
        return 0;
    return canary_damage(object->bytes, object->size);
}

static void collect(const struct object *object, void *context) {
    const struct object *noticed = context;
    unsigned damage = object->bytes - noticed->bytes + NEARBY < 2 * NEARBY ? damage_of(object) : 0;
    if (!damage || (damaged_count >= MAX_DAMAGED - 1 && object->address != noticed->address))
        return;
    size_t place = damaged_count++;
    for (; place && damaged[place - 1].bytes > object->bytes; place--)
        damaged[place] = damaged[place - 1];
    damaged[place] = (struct damaged){object->address, object->bytes, object->size, damage};
}

/* The first's canary is gone to its last byte, and the second's from its first. */
static bool runs_on(const struct damaged *first, const struct damaged *second) {
    return first->damage >> (GRANULE - 1 - first->size % GRANULE) && second->damage & 1 &&
           second->bytes - (first->bytes + first->size) <= PAGE;
}

/* Finds where the overrun began, and mends its whole trail so that it is reported once. */
static struct damaged trace_back(const struct object *noticed) {
    damaged_count = 0;
    heap_each_live(collect, (void *)noticed);
    size_t first = 0;
    while (first < damaged_count && damaged[first].address != noticed->address)
        first++;
    if (first == damaged_count)
        return (struct damaged){0};
    while (first && runs_on(&damaged[first - 1], &damaged[first]))
        first--;
    size_t last = first;
    do
        canary_repair(damaged[last].bytes, damaged[last].size);
    while (++last < damaged_count && runs_on(&damaged[last - 1], &damaged[last]));
    return damaged[first];
}

static bool confirm(uintptr_t address, struct finding *finding) {
    struct object noticed;
    struct damaged origin = {0};
    signal_set mask = sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
    bool stopped = world_stop();
    if (heap_find(address, &noticed) && damage_of(&noticed))
        origin = trace_back(&noticed);
    bool confirmed = origin.address && heap_find(origin.address, &finding->object);
    if (stopped)
        world_resume();
    sys_signal_mask(SIG_SETMASK, mask);
    if (confirmed)
        finding->address = origin.address + origin.size + __builtin_ctz(origin.damage);
    return confirmed;
}

static void examine(uintptr_t address, const char *noticed, struct call call,
                    void (*before_report)(void)) {
    struct finding finding = {.kind = FINDING_HEAP_OVERFLOW,
                              .access = ACCESS_WRITE,
                              .call_frame = call.frame,
                              .noticed = noticed};
    runtime_lock();
    bool confirmed = confirm(address, &finding);
    runtime_unlock();
    if (!confirmed)
        return;
    if (call.frame) {
        finding.moment = finding_moment(stack_of_call(call));
        if (finding.object.address != address)
            finding.noticed = "neighbour";
    }
    if (before_report)
        before_report();
    finding_report(&finding);
}

void overflow_examine(uintptr_t address, const char *noticed, struct call call) {
    examine(address, noticed, call, NULL);
}

static void check_at_exit(const struct object *object, void *before_report) {
    if (unlikely(damage_of(object)))
        examine(object->address, "exit", (struct call){0}, (void (*)(void))before_report);
}

void overflow_check_all(void (*before_report)(void)) {
    heap_each_live(check_at_exit, (void *)before_report);
}
