#include "finding/diagnose.h"

enum {
    /* libc's string functions load up to four 64-byte vectors around the bytes that they need. */
    VECTOR_REACH = 256
};

static bool fell_short_of_live_object(const struct evidence *evidence) {
    return evidence->after.address && evidence->after.address - evidence->address <= VECTOR_REACH;
}

static bool has_live_suspect(const struct evidence *evidence) {
    return evidence->before.address || evidence->base.address ||
           fell_short_of_live_object(evidence);
}

static bool is_inside_dead(const struct evidence *evidence) {
    return evidence->address - evidence->dead.address < evidence->dead.size;
}

/* The reasons. */

static bool wrote_through_canary(const struct evidence *evidence) {
    return evidence->access == ACCESS_WRITE && evidence->canary_is_gone;
}

/* Unless the only register that explains the address is a live object's, with an index. */
static bool touched_freed_bytes(const struct evidence *evidence) {
    return is_inside_dead(evidence) && (evidence->pointer || !evidence->base.address);
}

static bool loaded_around_freed_bytes(const struct evidence *evidence) {
    return evidence->dead.address && !is_inside_dead(evidence) &&
           object_distance(&evidence->dead, evidence->address) <= VECTOR_REACH &&
           (evidence->has_start || (evidence->pointer && !evidence->before.address) ||
            !has_live_suspect(evidence));
}

static bool indexed_from_freed_object(const struct evidence *evidence) {
    return evidence->has_start && !has_live_suspect(evidence);
}

static bool jumped(const struct evidence *evidence) {
    return evidence->access == ACCESS_EXECUTE;
}

static bool walked_off_live_object(const struct evidence *evidence) {
    return evidence->before.address && evidence->address % PAGE < VECTOR_REACH;
}

static bool indexed_from_live_object(const struct evidence *evidence) {
    return evidence->base.address != 0;
}

static bool landed_after_live_object(const struct evidence *evidence) {
    return evidence->before.address != 0;
}

/* The conclusions. */

/* The live object that the same access could have run out of, going by the registers. */
static struct object other_reading(const struct evidence *evidence) {
    const struct object *before = &evidence->before;
    if (evidence->has_start)
        return (struct object){0};
    if (before->address &&
        object_distance(before, evidence->address) <= greater(before->size, VECTOR_REACH))
        return *before;
    if (fell_short_of_live_object(evidence))
        return evidence->after;
    const struct object *base = &evidence->base;
    bool is_near = object_distance(base, evidence->address) <= greater(base->size, 2 * PAGE);
    return base->address < evidence->address && is_near ? *base : (struct object){0};
}

static void blame_dead(const struct evidence *evidence, struct finding *finding) {
    finding->kind = FINDING_USE_AFTER_FREE;
    finding->object = evidence->dead;
    finding->overrun_of = other_reading(evidence);
    if (evidence->reads_first)
        finding->access = ACCESS_READ;
    /* Report the byte that libc was asked for, not the aligned one that it loaded. */
    if (finding->address < evidence->dead.address && evidence->pointer &&
        finding->access == ACCESS_READ && finding->address % GRANULE == 0)
        finding->address = evidence->pointer;
}

static void blame_before(const struct evidence *evidence, struct finding *finding) {
    finding->kind = FINDING_HEAP_OVERFLOW;
    finding->object = evidence->before;
}

static void blame_after(const struct evidence *evidence, struct finding *finding) {
    finding->kind = FINDING_HEAP_OVERFLOW;
    finding->object = evidence->after;
}

static void blame_base(const struct evidence *evidence, struct finding *finding) {
    finding->kind = FINDING_HEAP_OVERFLOW;
    finding->object = evidence->base;
}

/* The first that applies decides. */
static const struct reason {
    bool (*applies)(const struct evidence *evidence);
    /* NULL blames no object. */
    void (*conclude)(const struct evidence *evidence, struct finding *finding);
} REASONS[] = {
    {wrote_through_canary, blame_before},
    {touched_freed_bytes, blame_dead},
    {loaded_around_freed_bytes, blame_dead},
    {indexed_from_freed_object, blame_dead},
    {jumped, NULL},
    {walked_off_live_object, blame_before},
    {fell_short_of_live_object, blame_after},
    {indexed_from_live_object, blame_base},
    {landed_after_live_object, blame_before},
};

bool diagnose(const struct evidence *evidence, struct finding *finding) {
    const struct reason *reason = REASONS, *end = REASONS + COUNT_OF(REASONS);
    while (reason < end && !reason->applies(evidence))
        reason++;
    if (reason == end || !reason->conclude)
        return false;
    finding->access = evidence->access;
    finding->address = evidence->address;
    reason->conclude(evidence, finding);
    return true;
}
