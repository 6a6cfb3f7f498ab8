#include "scan/roots.h"

#include "heap/reading.h"
#include "heap/shared.h"
#include "os/check.h"
#include "os/maps.h"
#include "os/region.h"
#include "os/sys.h"
#include "os/thread.h"
#include "os/world.h"
#include "run/journal.h"
#include "trace/module.h"

#include <string.h>

enum {
    /* glibc's thread control block (struct pthread, in its nptl/descr.h) fits in this, and is
     * aligned to this. */
    CONTROL_BLOCK_BYTES = 2560,
    CONTROL_BLOCK_ALIGNMENT = 64,
    /* A stack's guard may also be a mapping of its own, below. */
    GREATEST_GUARD = 1 << 20,
};

struct walk {
    struct roots *roots;
    /* Where the last inaccessible mapping ended. */
    uintptr_t guard_end;
};

struct stack_owner {
    uint32_t thread;
    uintptr_t sp, storage;
};

/* Thread 0 is the caller. False for a thread that has ended. */
static bool stack_owner(const struct roots *roots, size_t index, struct stack_owner *owner) {
    size_t count;
    const struct parked_thread *threads = world_threads(&count);
    const ucontext_t *context = index ? threads[index - 1].context : roots->context;
    owner->thread = index ? threads[index - 1].number : thread_number();
    owner->storage = index ? threads[index - 1].storage : (uintptr_t)&self;
    owner->sp = context ? context_sp(context) - RED_ZONE : roots->sp;
    return !index || context;
}

static size_t thread_total(void) {
    size_t count;
    world_threads(&count);
    return count + 1;
}

uint32_t roots_storage_owner(uintptr_t address) {
    struct stack_owner owner;
    for (size_t i = 0; i < thread_total(); i++)
        if (stack_owner(&(struct roots){0}, i, &owner) && address >= owner.storage &&
            address < thread_control_block(owner.storage) + CONTROL_BLOCK_BYTES)
            return owner.thread;
    return 0;
}

static void visit_registers(struct roots *roots, const ucontext_t *context, uint32_t thread) {
    roots->thread = thread;
    roots->kind = ROOT_REGISTERS;
    roots->visit(context_registers(context), context_registers(context) + REGISTER_COUNT, roots);
    size_t count;
    const uintptr_t *vectors = context_vectors(context, &count);
    roots->kind = ROOT_VECTORS;
    if (vectors)
        roots->visit(vectors, vectors + count, roots);
}

/* Reads [start, end), less the parts that are the runtime's regions. */
static void visit_range(struct roots *roots, uintptr_t start, uintptr_t end, bool doubtful) {
    while (start < end) {
        enum region_id id = start < ALIASES_BASE ? REGION_COUNT : region_of(start);
        uintptr_t stop =
            id == REGION_COUNT ? end : lesser(regions[id].base + regions[id].used, end);
        bool wanted = id == REGION_COUNT || (id == REGION_SIGNAL_STACKS && !roots->precise);
        if (wanted)
            read_touched_words(start, stop, (struct reading){roots->visit, roots, doubtful});
        start = stop;
    }
}

/* glibc keeps an ended thread's stack for the next one. The control block at its top points to
 * itself, and still owns heap objects. */
static uintptr_t find_control_block(const struct mapping *mapping) {
    uintptr_t lowest = mapping->end - PAGE;
    if (mapping->has_file || !mapping->writable || !sys_readable(lowest))
        return 0;
    for (uintptr_t at = lowest; at < mapping->end; at += CONTROL_BLOCK_ALIGNMENT)
        if (((const uintptr_t *)at)[0] == at && ((const uintptr_t *)at)[2] == at)
            return at;
    return 0;
}

/* From 2.42 on, glibc marks a stack's guard inside the mapping, and the kernel merges such stacks
 * into one. The control block has the start and the size of its own (`stackblock` and
 * `stackblock_size`). Returns where the stack at the top of `mapping` starts, or 0. */
static uintptr_t find_marked_stack(const struct mapping *mapping) {
    const uintptr_t *word = (const uintptr_t *)find_control_block(mapping);
    for (; word && (uintptr_t)(word + 1) < mapping->end; word++)
        if (word[0] + GREATEST_GUARD >= mapping->start && word[0] < mapping->end &&
            word[0] % PAGE == 0 && word[0] + word[1] == mapping->end && !sys_readable(word[0]))
            return greater(word[0], mapping->start);
    return 0;
}

/* Returns where the part of the mapping that is in use starts. */
static uintptr_t classify(struct roots *roots, const struct mapping *mapping, bool is_guarded) {
    bool is_main = strcmp(mapping->name, "[stack]") == 0;
    struct stack_owner owner;
    for (size_t i = 0; i < thread_total(); i++) {
        if (!stack_owner(roots, i, &owner))
            continue;
        bool has_sp = owner.sp >= mapping->start && owner.sp < mapping->end;
        bool has_storage = owner.storage >= mapping->start && owner.storage < mapping->end;
        if (has_sp) {
            roots->kind = ROOT_STACK;
            roots->thread = owner.thread;
            return is_main || (is_guarded && has_storage) ? owner.sp : mapping->start;
        }
        if (has_storage)
            return mapping->start;
    }
    if (is_main) { /* its thread is on another stack just now */
        roots->kind = ROOT_STACK;
        roots->thread = 1;
    }
    uintptr_t control_block = is_guarded ? find_control_block(mapping) : 0;
    return control_block ? control_block : mapping->start;
}

static bool is_device(const char *name) {
    return (strncmp(name, "/dev/", 5) == 0 && strncmp(name, "/dev/zero", 9) != 0 &&
            strncmp(name, "/dev/shm/", 9) != 0) ||
           strncmp(name, "/sys/", 5) == 0 || strncmp(name, "anon_inode:", 11) == 0 ||
           strncmp(name, "[v", 2) == 0;
}

static bool may_hold_pointers(const struct mapping *mapping) {
    return mapping->readable && (mapping->writable || !mapping->has_file) &&
           !is_device(mapping->name) && !journal_is_mapped_at(mapping->start);
}

static void visit_part(struct roots *roots, const struct mapping *part, bool is_guarded) {
    roots->kind = ROOT_MEMORY;
    roots->thread = 0;
    uintptr_t start = roots->precise ? classify(roots, part, is_guarded) : part->start;
    /* Our own data may have merged with a neighbour's. */
    while (roots->precise && start < part->end && module_is_runtime(start))
        start += PAGE;
    /* A file may have been cut short, and a protection key may shut out a whole mapping. */
    visit_range(roots, start, part->end, part->has_file || !sys_readable(start));
}

static void visit_mapping(const struct mapping *mapping, void *context) {
    struct walk *walk = context;
    struct roots *roots = walk->roots;
    roots->mapping_count++;
    if (!mapping->readable)
        walk->guard_end = mapping->end;
    if (heap_holds(mapping->start) || !may_hold_pointers(mapping))
        return;
    struct mapping rest = *mapping, stack = *mapping;
    bool may_be_stacks = roots->precise && region_of(mapping->start) == REGION_COUNT;
    while (may_be_stacks && rest.start < rest.end && (stack.start = find_marked_stack(&rest))) {
        visit_part(roots, &stack, true);
        stack.end = rest.end = stack.start;
    }
    if (rest.start < rest.end)
        visit_part(roots, &rest, rest.start == walk->guard_end);
}

/* A handler of the program's may run on our signal stack, above the registers that it interrupted.
 */
static void visit_signal_stacks(struct roots *roots) {
    struct stack_owner owner;
    for (size_t i = 0; i < thread_total(); i++) {
        if (!stack_owner(roots, i, &owner) || !thread_signal_stack_top(owner.sp))
            continue;
        roots->kind = ROOT_STACK;
        roots->thread = owner.thread;
        roots->visit((const uintptr_t *)round_down(owner.sp, sizeof(uintptr_t)),
                     (const uintptr_t *)thread_signal_stack_top(owner.sp), roots);
    }
}

bool roots_visit(struct roots *roots) {
    ASSERT_WORLD_STOPPED();
    size_t count;
    const struct parked_thread *threads = world_threads(&count);
    if (roots->context)
        visit_registers(roots, roots->context, thread_number());
    for (size_t i = 0; i < count; i++)
        if (threads[i].context)
            visit_registers(roots, threads[i].context, threads[i].number);
    if (roots->precise)
        visit_signal_stacks(roots);
    roots->kind = ROOT_MEMORY;
    roots->thread = 0;
    shared_read_overlays(roots->visit, roots);
    return maps_each(visit_mapping, &(struct walk){.roots = roots});
}
