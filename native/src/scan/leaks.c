#include "scan/leaks.h"

#include "heap/pool_chunk.h"
#include "os/region.h"
#include "trace/index.h"

/* A live record has no use for its `freed` word, so the scan keeps its verdict there. For a lost
 * object, the bits above hold its indirect bytes. */
enum verdict {
    UNSEEN,
    REACHED,
    INDIRECT,
    LOST,
    VERDICT_BITS = 2
};

static size_t pending;
static bool out_of_memory;
/* The lost object whose descendants are being followed, or NULL while the roots' are. */
static struct record *leader;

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

static void reach(const struct object *object) {
    uint64_t word = object->record->freed;
    enum verdict verdict = word % (1 << VERDICT_BITS);
    if (verdict == REACHED || verdict == INDIRECT || object->record == leader)
        return;
    object->record->freed = leader ? INDIRECT : REACHED;
    if (leader)
        leader->freed += (object->size + (word >> VERDICT_BITS)) << VERDICT_BITS;
    if (verdict == UNSEEN)
        push(object);
}

static void follow_words(const uintptr_t *word, const uintptr_t *end, void *context) {
    (void)context;
    struct object object;
    for (; word < end; word++)
        if (heap_find(untagged(*word), &object) && object.record && !object.freed &&
            object_reaches(&object, untagged(*word)))
            reach(&object);
}

static void drain(void) {
    struct object object;
    while (pending)
        if (heap_find(work()[--pending], &object))
            heap_read(&object, follow_words, NULL);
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
    reach(object);
    follow_words(&chunk->address, &chunk->address + 1, context);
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

static bool has_stack(uint32_t id, const void *object) {
    return group(id)->example.allocation.stack == ((const struct object *)object)->allocation.stack;
}

static struct leak *group_of(const struct object *object) {
    uint32_t hash = hash_mix(0, object->allocation.stack) >> 32;
    uint32_t id = index_find(&groups_by_stack, hash, has_stack, object);
    if (id)
        return group(id);
    id = group_count + 1;
    if (!region_grow(REGION_LEAK_GROUPS, (id + 1) * sizeof(struct leak)))
        return NULL;
    *group(id) = (struct leak){.example = *object};
    return index_add(&groups_by_stack, hash, id) ? group(++group_count) : NULL;
}

static void tally(const struct object *object, void *context) {
    (void)context;
    uint64_t word = object->record ? atomic_exchange(&object->record->freed, 0) : REACHED;
    if (word % (1 << VERDICT_BITS) != LOST)
        return;
    struct leak *leak = group_of(object);
    if (!leak) {
        out_of_memory = true;
        return;
    }
    leak->count++;
    leak->bytes += object->size;
    leak->indirect_bytes += word >> VERDICT_BITS;
}

bool leaks_find(const ucontext_t *context, uintptr_t sp, void (*visit)(const struct leak *leak)) {
    leader = NULL;
    bool complete = roots_visit(
        &(struct roots){.context = context, .sp = sp, .precise = true, .visit = follow_words});
    heap_each_live(follow_unrecorded, NULL);
    heap_each_live(follow_pool_chunk, NULL);
    drain();
    heap_each_live(lead_if_lost, NULL);
    heap_each_live(tally, NULL);
    if (!complete || out_of_memory)
        return false;
    for (uint32_t id = 1; id <= group_count; id++)
        visit(group(id));
    return true;
}
