#include "scan/holders.h"

#include "heap/pool_chunk.h"
#include "trace/module.h"

#include <string.h>

static const struct object *target;
static struct holders *found;

/* The list is in order of kind, and when it is full the later kinds give way: a global or a heap
 * object is the likelier thing to fix. */
static void add(const struct holder *holder) {
    found->total++;
    size_t place = found->count;
    while (place && found->list[place - 1].kind > holder->kind)
        place--;
    if (place == MAX_HOLDERS)
        return;
    found->count = lesser(found->count + 1, MAX_HOLDERS);
    memmove(&found->list[place + 1], &found->list[place],
            (found->count - 1 - place) * sizeof *holder);
    found->list[place] = *holder;
}

static struct holder holder_at(const uintptr_t *word) {
    return (struct holder){.address = (uintptr_t)word,
                           .points_to = untagged(*word) - target->address};
}

static void classify(struct holder *holder, const struct roots *roots, size_t index) {
    holder->thread = roots->thread;
    uint32_t storage_owner = roots_storage_owner(holder->address);
    if (roots->kind == ROOT_REGISTERS) {
        holder->kind = HOLDER_REGISTER;
        holder->register_name = register_names[index];
    } else if (storage_owner) {
        holder->kind = HOLDER_THREAD_LOCAL;
        holder->thread = storage_owner;
    } else if (roots->kind == ROOT_STACK) {
        holder->kind = HOLDER_STACK;
    } else {
        holder->kind = module_link_map(holder->address) ? HOLDER_GLOBAL : HOLDER_MAPPING;
    }
}

/* Vector registers keep whatever memcpy moved last, which tells the user nothing. */
static void search_root(const uintptr_t *start, const uintptr_t *end, void *context) {
    const struct roots *roots = context;
    for (const uintptr_t *word = start; roots->kind != ROOT_VECTORS && word < end; word++) {
        if (likely(!object_reaches(target, untagged(*word))) || module_is_runtime((uintptr_t)word))
            continue;
        struct holder holder = holder_at(word);
        classify(&holder, roots, word - start);
        add(&holder);
    }
}

static void search_contents(const uintptr_t *word, const uintptr_t *end, void *context) {
    const struct object *owner = context;
    for (; word < end; word++) {
        if (likely(!object_reaches(target, untagged(*word))))
            continue;
        struct holder holder = holder_at(word);
        holder.kind = HOLDER_HEAP;
        holder.owner = *owner;
        holder.address += owner->address - owner->bytes;
        add(&holder);
    }
}

static void search_object(const struct object *owner, void *context) {
    (void)context;
    heap_read(owner, search_contents, (void *)owner);
}

/* While a pool's chunk is out, its own bytes are left over from its last use. */
static void drop_those_in_chunk(const struct object *object, void *context) {
    (void)context;
    const struct pool_chunk *chunk = pool_chunk_of(object->address, object->allocation.serial);
    if (!chunk)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (found->list[i].address - chunk->address >= object->size)
            found->list[kept++] = found->list[i];
    found->total -= found->count - kept;
    found->count = kept;
}

bool holders_find(const struct object *object, const ucontext_t *context, uintptr_t sp,
                  struct holders *holders) {
    target = object;
    found = holders;
    found->count = found->total = 0;
    heap_each_live(search_object, NULL);
    bool complete = roots_visit(
        &(struct roots){.context = context, .sp = sp, .precise = true, .visit = search_root});
    if (pool_chunks_exist())
        heap_each_live(drop_those_in_chunk, NULL);
    return complete;
}
