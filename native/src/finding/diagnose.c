#include "finding/diagnose.h"

#include "alias/view.h"
#include "finding/instruction.h"
#include "heap/canary.h"
#include "heap/plain.h"
#include "os/sys.h"

enum {
    /* In the page fault's error code. */
    FAULT_WRITE = 1 << 1,
    FAULT_FETCH = 1 << 4,
    /* libc's string functions load up to four 64-byte vectors around the bytes that they need. */
    VECTOR_REACH = 256,
    RECORDING_PATIENCE = 1000,
};

/* How far from a live object a fault can be, and still be called its overrun. */
#define OVERRUN_REACH PAGE
#define INDEXED_OVERRUN_REACH (64 * KIB)

bool diagnose_find(uintptr_t address, struct object *object) {
    for (int tries = 0; census_find(address, object); tries++) {
        if (!object->record || !object->freed || object->release.serial ||
            tries == RECORDING_PATIENCE)
            return true;
        sys(SYS_sched_yield);
    }
    return false;
}

static uintptr_t distance(const struct object *object, uintptr_t address) {
    uintptr_t end = object->address + object->size;
    return address < object->address ? object->address - address
           : address < end           ? 0
                                     : address - end;
}

static uintptr_t gap(uintptr_t a, uintptr_t b) {
    return greater(a, b) - lesser(a, b);
}

static bool holds(const struct object *object, uintptr_t address) {
    return address - object->address < object->size;
}

/* The register that points into the object nearest to `address`, or 0. */
static uintptr_t register_into(const ucontext_t *context, const struct object *object,
                               uintptr_t address) {
    uintptr_t nearest = 0;
    for (int i = 0; i <= REG_RIP; i++) {
        uintptr_t value = context->uc_mcontext.gregs[i];
        if (object_reaches(object, value) &&
            (!nearest || gap(value, address) < gap(nearest, address)))
            nearest = value;
    }
    return nearest;
}

/* The live object that ends last before the faulting page. */
static bool live_before(uintptr_t address, struct object *object) {
    uintptr_t page = round_down(address, PAGE);
    size_t step = region_holds(REGION_PLAIN, address) ? GRANULE : PAGE;
    for (uintptr_t at = page - 1; page - at <= OVERRUN_REACH; at -= step)
        if (census_find(at, object) && !object->freed && object->address <= address)
            return true;
    return false;
}

/* The nearest live object that a register points to the start of: the base of an indexed access. */
static bool live_base(const ucontext_t *context, uintptr_t address, struct object *object) {
    uintptr_t nearest = INDEXED_OVERRUN_REACH;
    struct object candidate;
    for (int i = 0; i < REG_RSP; i++) {
        uintptr_t value = context->uc_mcontext.gregs[i];
        if (census_find(value, &candidate) && !candidate.freed && candidate.address == value &&
            distance(&candidate, address) < nearest) {
            nearest = distance(&candidate, address);
            *object = candidate;
        }
    }
    return nearest < INDEXED_OVERRUN_REACH;
}

static bool is_overrun_to_its_end(const struct object *object) {
    unsigned last_byte = 1U << (GRANULE - 1 - object->size % GRANULE);
    return object->has_canary && sys_readable(object->bytes + object->size) &&
           canary_damage(object->bytes, object->size) & last_byte;
}

static bool conclude(struct finding *finding, enum finding_kind kind, const struct object *object) {
    finding->kind = kind;
    finding->object = *object;
    return true;
}

/* What is known about a fault. An object's `address` is 0 if there is none. */
struct evidence {
    struct object dead, before, base;
    /* A register that points into the dead object, and whether one points to its start. */
    uintptr_t pointer;
    bool has_start;
};

static bool gather(const struct finding *finding, struct evidence *evidence) {
    uintptr_t address = finding->address;
    struct object object;
    bool found = diagnose_find(address, &object);
    if (found && !object.freed &&
        round_down(address, PAGE) - round_down(object.address, PAGE) <
            object.address % PAGE + greater(object.size + object.has_canary, 1))
        return false; /* on a live object's own page: the program's mprotect, or a jump to data */
    if (found && object.freed && object.record) {
        evidence->dead = object;
        evidence->pointer = register_into(finding->context, &object, address);
        evidence->has_start =
            register_into(finding->context, &object, object.address) == object.address;
    }
    if (live_before(address, &object))
        evidence->before = object;
    if (live_base(finding->context, address, &object))
        evidence->base = object;
    /* A large object's own guard page, on either side. */
    if (found && census_find(address, &object) && !object.freed)
        evidence->before = object;
    return true;
}

static bool is_use_after_free(const struct finding *finding, const struct evidence *evidence) {
    const struct object *dead = &evidence->dead;
    if (!dead->address)
        return false;
    if (holds(dead, finding->address))
        return evidence->pointer || !evidence->base.address;
    bool has_neighbour = evidence->before.address || evidence->base.address;
    if (distance(dead, finding->address) <= VECTOR_REACH)
        return evidence->has_start || (evidence->pointer && !evidence->before.address) ||
               !has_neighbour;
    return evidence->has_start && !has_neighbour;
}

/* The live object that the same access could have run out of, going by the registers. */
static struct object other_reading(const struct finding *finding, const struct evidence *evidence) {
    const struct object *before = &evidence->before;
    if (evidence->has_start)
        return (struct object){0};
    if (before->address &&
        distance(before, finding->address) <= greater(before->size, VECTOR_REACH))
        return *before;
    return evidence->base.address < finding->address ? evidence->base : (struct object){0};
}

static bool judge(struct finding *finding, const struct evidence *evidence) {
    const struct object *before = &evidence->before;
    if (before->address && finding->access == ACCESS_WRITE && is_overrun_to_its_end(before))
        return conclude(finding, FINDING_HEAP_OVERFLOW, before);
    if (is_use_after_free(finding, evidence)) {
        finding->overrun_of = other_reading(finding, evidence);
        if (finding->access == ACCESS_WRITE &&
            instruction_reads_first(finding->context->uc_mcontext.gregs[REG_RIP]))
            finding->access = ACCESS_READ;
        /* Report the byte that libc was asked for, not the aligned one that it loaded. */
        if (finding->address < evidence->dead.address && evidence->pointer &&
            finding->access == ACCESS_READ && finding->address % GRANULE == 0)
            finding->address = evidence->pointer;
        return conclude(finding, FINDING_USE_AFTER_FREE, &evidence->dead);
    }
    bool walked_off = before->address && finding->address % PAGE < VECTOR_REACH;
    const struct object *live = walked_off || !evidence->base.address ? before : &evidence->base;
    return live->address && finding->access != ACCESS_EXECUTE &&
           conclude(finding, FINDING_HEAP_OVERFLOW, live);
}

/* Only a page that we took away, or never gave, can make a finding. */
static bool is_our_doing(uintptr_t address) {
    if (region_holds(REGION_PLAIN, address))
        return *plain_slot_at(address).state == SLOT_GUARD;
    return region_of(address) <= REGION_LARGE || region_of(address - PAGE) <= REGION_LARGE;
}

bool diagnose_fault(const siginfo_t *info, const ucontext_t *context, struct finding *finding) {
    greg_t error = context->uc_mcontext.gregs[REG_ERR];
    *finding = (struct finding){
        .access = error & FAULT_FETCH   ? ACCESS_EXECUTE
                  : error & FAULT_WRITE ? ACCESS_WRITE
                                        : ACCESS_READ,
        .address = (uintptr_t)info->si_addr,
        .context = context,
        .signal = info,
    };
    struct evidence evidence = {0};
    return is_our_doing(finding->address) && gather(finding, &evidence) &&
           judge(finding, &evidence);
}
