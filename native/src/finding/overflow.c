#include "finding/overflow.h"

#include "heap/canary.h"
#include "os/lock.h"
#include "os/sys.h"
#include "os/world.h"
#include "run/options.h"

#include <string.h>

/* A long overrun tramples the canaries of the objects beside it in memory, and those must not be
 * blamed. These are the damaged canaries near the object that was noticed, in order. */
#define NEARBY (256 * KIB)
enum {
    MAX_DAMAGED = 1024,
    /* How far an indexed write is taken to skip, when it leaves its own canary whole. */
    STRIDE = 256
};

struct canary {
    /* Its object's address, and where we can read it. */
    uintptr_t object, start;
    /* Bit N of `damage` is set if its byte N was overwritten. */
    uint16_t length, damage;
    bool is_front;
};

static struct canary damaged[MAX_DAMAGED];
static size_t damaged_count;

static struct canary canary_of(const struct object *object, bool is_front) {
    uintptr_t start = is_front ? object->bytes - GRANULE : object->bytes + object->size;
    struct canary canary = {object->address, start, GRANULE - start % GRANULE, 0, is_front};
    if (object->freed || !(is_front ? object->has_front_canary : object->has_canary))
        return canary;
    /* A large object's pages may have been protected by a raw system call. */
    if (object->record && object->bytes == object->address && !sys_readable(start))
        return canary;
    canary.damage = canary_damage(start - start % GRANULE, start % GRANULE);
    if (canary.damage && object->record && record_is_excused(object->record))
        canary.damage = 0;
    return canary;
}

static bool is_damaged(const struct object *object) {
    return canary_of(object, false).damage || canary_of(object, true).damage;
}

static void collect(const struct object *object, void *context) {
    const struct object *noticed = context;
    bool has_room = damaged_count < MAX_DAMAGED - 4 || object->address == noticed->address;
    if (!has_room || object->bytes - noticed->bytes + NEARBY >= 2 * NEARBY)
        return;
    for (int is_front = 0; is_front < 2; is_front++) {
        struct canary canary = canary_of(object, is_front);
        if (!canary.damage)
            continue;
        size_t place = damaged_count++;
        for (; place && damaged[place - 1].start > canary.start; place--)
            damaged[place] = damaged[place - 1];
        damaged[place] = canary;
    }
}

static bool has_lost_last_byte(const struct canary *canary) {
    return canary->damage >> (canary->length - 1);
}

static bool touches_its_object(const struct canary *canary) {
    return canary->is_front ? has_lost_last_byte(canary) : canary->damage & 1;
}

static bool runs_on(const struct canary *first, const struct canary *second) {
    return has_lost_last_byte(first) && second->damage & 1 &&
           (first->object == second->object || second->start - first->start <= PAGE);
}

struct neighbour_search {
    const struct canary *canary;
    size_t distance;
    struct object *found;
};

/* The nearest object on the far side of the canary. */
static void look_for_neighbour(const struct object *object, void *context) {
    struct neighbour_search *search = context;
    const struct canary *ours = search->canary;
    size_t distance =
        ours->is_front ? ours->start - (object->bytes + object->size) : object->bytes - ours->start;
    if (object->record && object->address != ours->object && distance < search->distance) {
        search->distance = distance;
        *search->found = *object;
    }
}

/* A loop that fills an object leaves the same bytes at its start as in the canaries. */
static bool starts_like(uintptr_t address, const struct canary *front) {
    struct object object;
    return heap_find(address, &object) &&
           (object.bytes != object.address || sys_readable(address)) &&
           memcmp((const void *)object.bytes, (const void *)front->start,
                  lesser(object.size, sizeof(long))) == 0;
}

/* A trail of damage starts at the end of the object that was overrun, or ends at the start of one
 * that was underrun. If it does both, or neither, the neighbour on that side is named too. */
static bool blame(const struct canary *first, const struct canary *last, struct finding *finding) {
    bool is_overrun = !first->is_front && touches_its_object(first);
    bool is_underrun = last->is_front && touches_its_object(last);
    const struct canary *origin =
        is_underrun && (!is_overrun ||
                        (starts_like(last->object, last) && !starts_like(first->object, last)))
            ? last
            : first;
    uintptr_t byte = origin->start + __builtin_ctz(origin->damage);
    if (!heap_find(origin->object, &finding->object))
        return false;
    finding->address = finding->object.address + (byte - finding->object.bytes);

    struct object *other = &finding->overrun_of;
    if (is_overrun && is_underrun)
        heap_find(origin == last ? first->object : last->object, other);
    else if (!touches_its_object(origin))
        heap_each_live(look_for_neighbour, &(struct neighbour_search){origin, STRIDE, other});
    finding->overrun_address = other->address + (byte - other->bytes);
    return true;
}

/* Finds where the overrun began, and mends its whole trail so that it is reported once. */
static bool trace_back(const struct object *noticed, struct finding *finding) {
    damaged_count = 0;
    heap_each_live(collect, (void *)noticed);
    struct canary *first = damaged, *end = damaged + damaged_count;
    while (first < end && first->object != noticed->address)
        first++;
    if (first == end)
        return false;
    while (first > damaged && runs_on(first - 1, first))
        first--;
    struct canary *last = first;
    while (last + 1 < end && runs_on(last, last + 1))
        last++;
    bool is_blamed = blame(first, last, finding);
    for (const struct canary *canary = first; canary <= last; canary++)
        canary_repair(round_down(canary->start, GRANULE), canary->start % GRANULE);
    return is_blamed;
}

static bool confirm(uintptr_t address, struct finding *finding) {
    struct object noticed;
    if (!heap_find(address, &noticed) || (noticed.record && record_is_excused(noticed.record)))
        return false;
    runtime_lock();
    signal_set mask = sys_signal_mask(SIG_BLOCK, ALL_SIGNALS);
    bool stopped = world_stop();
    bool confirmed =
        heap_find(address, &noticed) && is_damaged(&noticed) && trace_back(&noticed, finding);
    if (stopped)
        world_resume();
    sys_signal_mask(SIG_SETMASK, mask);
    runtime_unlock();
    return confirmed;
}

/* The two canaries of an object may have been broken by two bugs. */
void overflow_examine(uintptr_t address, const char *noticed, struct call call) {
    for (int side = 0; side < 2; side++) {
        struct finding finding = {.kind = FINDING_HEAP_OVERFLOW,
                                  .access = ACCESS_WRITE,
                                  .call_frame = call.frame,
                                  .noticed = noticed};
        if (!confirm(address, &finding))
            return;
        if (call.frame) {
            finding.moment = finding_moment(stack_of_call(call));
            if (finding.object.address != address)
                finding.noticed = "neighbour";
        }
        finding_report(&finding);
        if (!options.keep_going)
            return;
    }
}

static void check_at_exit(const struct object *object, void *unused) {
    (void)unused;
    if (unlikely(is_damaged(object)))
        overflow_examine(object->address, "exit", (struct call){0});
}

void overflow_check_all(void) {
    heap_each_live(check_at_exit, NULL);
}

static void excuse(const struct object *object, void *unused) {
    (void)unused;
    if (object->record)
        record_excuse(object->record);
}

void overflow_excuse(uintptr_t address, size_t size) {
    heap_each_touched(address, size, excuse, NULL);
}
