#include "finding/evidence.h"

#include "heap/canary.h"
#include "os/sys.h"

enum {
    RECORDING_PATIENCE = 1000
};

/* How far from a live object a fault can be, and still be called its overrun. */
#define OVERRUN_REACH PAGE
#define INDEXED_OVERRUN_REACH (64 * KIB)

bool evidence_find(uintptr_t address, struct object *object) {
    for (int tries = 0; heap_find(address, object); tries++) {
        if (!object->record || !object->freed || object->release.serial ||
            tries == RECORDING_PATIENCE)
            return true;
        sys(SYS_sched_yield);
    }
    return false;
}

static uintptr_t gap(uintptr_t a, uintptr_t b) {
    return greater(a, b) - lesser(a, b);
}

/* The register that points into the object nearest to `address`, or 0. */
static uintptr_t register_into(const ucontext_t *context, const struct object *object,
                               uintptr_t address) {
    uintptr_t nearest = 0;
    for (int i = 0; i < REGISTER_COUNT; i++) {
        uintptr_t value = context_registers(context)[i];
        if (object_reaches(object, value) &&
            (!nearest || gap(value, address) < gap(nearest, address)))
            nearest = value;
    }
    return nearest;
}

/* The live object that ends last before the faulting page. */
static bool live_before(uintptr_t address, struct object *object) {
    uintptr_t page = round_down(address, PAGE);
    size_t step = heap_spacing(address);
    for (uintptr_t at = page - 1; page - at <= OVERRUN_REACH; at -= step)
        if (heap_find(at, object) && !object->freed && object->address <= address)
            return true;
    return false;
}

/* The nearest live object that a register points to the start of: the base of an indexed access. */
static bool live_base(const ucontext_t *context, uintptr_t address, struct object *object) {
    uintptr_t nearest = INDEXED_OVERRUN_REACH;
    struct object candidate;
    for (int i = 0; i < DATA_REGISTER_COUNT; i++) {
        uintptr_t value = context_registers(context)[i];
        if (heap_find(value, &candidate) && !candidate.freed && candidate.address == value &&
            object_distance(&candidate, address) < nearest) {
            nearest = object_distance(&candidate, address);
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

static bool reads_first(uintptr_t instruction) {
    uint8_t code[LONGEST_INSTRUCTION];
    size_t size = sizeof code;
    if (!sys_readable(instruction + size - 1))
        size = lesser(size, PAGE - instruction % PAGE);
    return sys_try_copy(code, instruction, size) && instruction_reads_first(code, size);
}

/* The fault is then the program's own mprotect, or a jump to data. */
static bool is_on_own_page(const struct object *live, uintptr_t address) {
    return round_down(address, PAGE) - round_down(live->address, PAGE) <
           live->address % PAGE + live->size + live->has_canary;
}

bool evidence_gather(const siginfo_t *info, const ucontext_t *context, struct evidence *evidence) {
    uintptr_t address = (uintptr_t)info->si_addr;
    if (!heap_may_have_closed(address))
        return false;
    struct object here, other;
    bool found = evidence_find(address, &here), is_live = found && !here.freed;
    if (is_live && is_on_own_page(&here, address))
        return false;

    *evidence = (struct evidence){.address = address, .access = access_of_fault(context)};
    evidence->reads_first = evidence->access == ACCESS_WRITE && reads_first(context_pc(context));
    if (found && here.freed && here.record) {
        evidence->dead = here;
        evidence->pointer = register_into(context, &here, address);
        evidence->has_start = register_into(context, &here, here.address) == here.address;
    }
    /* On a live object's guard it is that object, unless another ends just before the page. */
    bool may_be_other = !is_live || (here.address > address && address % PAGE < PAGE / 2);
    if (may_be_other && live_before(address, &other))
        evidence->before = other;
    else if (is_live)
        evidence->before = here;
    uintptr_t next_page = round_down(address, PAGE) + PAGE;
    if (heap_find(next_page, &other) && !other.freed && other.address - next_page < PAGE)
        evidence->after = other;
    evidence->canary_is_gone = is_overrun_to_its_end(&evidence->before);
    if (live_base(context, address, &other))
        evidence->base = other;
    return true;
}
