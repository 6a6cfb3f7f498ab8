#include "scan/leaks.h"

#include "heap/pool_chunk.h"
#include "os/process.h"
#include "os/region.h"
#include "os/sys.h"
#include "os/world.h"
#include "run/options.h"
#include "scan/leak_kinds.h"
#include "trace/index.h"

/* A live record has no use for its `freed` word, so the scan keeps its verdict there. For a lost
 * object, the bits above hold its indirect bytes. */
enum verdict {
    UNSEEN,
    /* From a root, each surer than the one before. */
    POSSIBLE,
    REACHED,
    LIBRARYS,
    INDIRECT,
    LOST,
    /* Reported before an exec that failed. This verdict outlasts the scan. */
    TOLD,
    VERDICT_BITS = 3
};

const char *const leak_kind_names[LEAK_KIND_COUNT] = {"definite", "indirect", "possible",
                                                      "reachable"};
bool leaks_libraries_have_released;

static size_t pending;
static bool out_of_memory;
/* The lost object whose descendants are being followed, or NULL while the roots' are. */
static struct record *leader;
/* The verdict on what is being read: REACHED for a root. */
static enum verdict source;

static struct index groups_by_stack;
static uint32_t group_count;

static uintptr_t *work(void) {
    return region_table(REGION_LEAK_WORK);
}

static void push(const struct object *object) {
    if (region_grow(REGION_LEAK_WORK, (pending + 1) * sizeof(uintptr_t)))
        work()[pending++] = object->address;
    else
        out_of_memory = true;
}

static enum verdict verdict_of(uint64_t word) {
    return word % (1 << VERDICT_BITS);
}

static void reach_from_root(const struct object *object, enum verdict verdict) {
    if (verdict <= object->record->freed)
        return;
    object->record->freed = verdict;
    push(object);
}

static void reach_from_leader(const struct object *object) {
    uint64_t word = object->record->freed;
    if ((verdict_of(word) != UNSEEN && verdict_of(word) != LOST) || object->record == leader)
        return;
    object->record->freed = INDIRECT;
    leader->freed += (object->size + (word >> VERDICT_BITS)) << VERDICT_BITS;
    if (verdict_of(word) == UNSEEN)
        push(object);
}

static enum verdict judge(const struct object *object, const uintptr_t *pointer) {
    if (!options.loss_records)
        return REACHED;
    uintptr_t holder = source == LIBRARYS ? 0 : (uintptr_t)pointer;
    if (!leaks_libraries_have_released && is_librarys_own(object, holder))
        return LIBRARYS;
    bool is_sure = source != POSSIBLE && (object->record->freed >= REACHED ||
                                          is_owning_pointer(object, untagged(*pointer)));
    return is_sure ? REACHED : POSSIBLE;
}

static void follow_words(const uintptr_t *word, const uintptr_t *end, void *context) {
    (void)context;
    struct object object;
    for (; word < end; word++) {
        if (!heap_find(untagged(*word), &object) || !object.record || object.freed ||
            !object_reaches(&object, untagged(*word)))
            continue;
        if (leader)
            reach_from_leader(&object);
        else
            reach_from_root(&object, judge(&object, word));
    }
}

static void drain(void) {
    struct object object;
    while (pending) {
        if (heap_find(work()[--pending], &object)) {
            source = verdict_of(object.record->freed);
            heap_read(&object, follow_words, NULL);
        }
    }
}

/* An object without a record cannot be judged, so what it points to counts as reached. */
static void follow_unrecorded(const struct object *object, void *context) {
    if (!object->record)
        heap_read(object, follow_words, context);
}

/* A pool owns the objects that it has out, and they keep its memory in use. */
static void follow_pool_chunk(const struct object *object, void *context) {
    const struct pool_chunk *chunk = pool_chunk_of(object->address, object->allocation.serial);
    if (!chunk)
        return;
    reach_from_root(object, REACHED);
    follow_words(&chunk->address, &chunk->address + 1, context);
}

/* The parent answers for what it allocated. Its other threads, which the child lacks, may hold it.
 */
static void follow_inherited(const struct object *object, void *context) {
    (void)context;
    if (object->record && object->allocation.serial <= process.inherited_objects)
        reach_from_root(object, REACHED);
}

/* Only the kernel may know where a thread's signal stack is. */
static void follow_signal_stacks(void) {
    stack_t own = {0};
    sys(SYS_sigaltstack, NULL, &own);
    size_t count;
    const struct parked_thread *threads = world_threads(&count);
    for (size_t i = 0; i <= count; i++) {
        const ucontext_t *context = i < count ? threads[i].context : NULL;
        uintptr_t stack = (uintptr_t)(context ? context->uc_stack : own).ss_sp;
        follow_words(&stack, &stack + 1, NULL);
    }
}

static void lead_if_lost(const struct object *object, void *context) {
    (void)context;
    if (!object->record || object->record->freed != UNSEEN)
        return;
    leader = object->record;
    leader->freed = LOST;
    push(object);
    drain();
}

static struct leak *group(uint32_t id) {
    return (struct leak *)region_table(REGION_LEAK_GROUPS) + id;
}

static bool is_group_of(uint32_t id, const void *wanted) {
    const struct leak *leak = wanted;
    return group(id)->kind == leak->kind &&
           group(id)->example.allocation.stack == leak->example.allocation.stack;
}

static struct leak *group_of(const struct object *object, enum leak_kind kind) {
    struct leak wanted = {.kind = kind, .example = *object};
    uint32_t hash = hash_mix(kind, object->allocation.stack) >> 32;
    uint32_t id = index_find(&groups_by_stack, hash, is_group_of, &wanted);
    if (id)
        return group(id);
    id = group_count + 1;
    if (!region_grow(REGION_LEAK_GROUPS, (id + 1) * sizeof(struct leak)))
        return NULL;
    *group(id) = wanted;
    return index_add(&groups_by_stack, hash, id) ? group(++group_count) : NULL;
}

static void tally(const struct object *object, void *context) {
    (void)context;
    static const enum leak_kind KINDS[] = {[LOST] = LEAK_DEFINITE,
                                           [INDIRECT] = LEAK_INDIRECT,
                                           [POSSIBLE] = LEAK_POSSIBLE,
                                           [REACHED] = LEAK_REACHABLE};
    uint64_t word = object->record ? atomic_exchange(&object->record->freed, 0) : UNSEEN;
    enum verdict verdict = verdict_of(word);
    if (verdict >= INDIRECT)
        object->record->freed = TOLD;
    if (verdict == UNSEEN || verdict == LIBRARYS || verdict == TOLD ||
        (verdict != LOST && !options.loss_records))
        return;
    struct leak *leak = group_of(object, KINDS[verdict]);
    if (!leak) {
        out_of_memory = true;
        return;
    }
    if (!leak->count++)
        leak->example = *object;
    leak->bytes += object->size;
    leak->indirect_bytes += word >> VERDICT_BITS;
}

bool leaks_find(const ucontext_t *context, uintptr_t sp, void (*visit)(const struct leak *leak)) {
    for (uint32_t id = 1; id <= group_count; id++)
        group(id)->count = group(id)->bytes = group(id)->indirect_bytes = 0;
    leader = NULL;
    source = REACHED;
    bool complete = roots_visit(
        &(struct roots){.context = context, .sp = sp, .precise = true, .visit = follow_words});
    follow_signal_stacks();
    if (process.inherited_objects)
        heap_each_live(follow_inherited, NULL);
    heap_each_live(follow_unrecorded, NULL);
    heap_each_live(follow_pool_chunk, NULL);
    drain();
    heap_each_live(lead_if_lost, NULL);
    heap_each_live(tally, NULL);
    if (!complete || out_of_memory)
        return false;
    for (uint32_t id = 1; id <= group_count; id++)
        if (group(id)->count)
            visit(group(id));
    return true;
}
