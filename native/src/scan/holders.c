#include "scan/holders.h"

#include "heap/pool_chunk.h"
#include "os/sys.h"
#include "os/world.h"
#include "trace/module.h"
#include "trace/unwind.h"

#include <string.h>

static const struct object *target;
static struct holders *found;
static const ucontext_t *own_context;
static const uintptr_t *own_call_frame;
static stack_t own_signal_stack;

/* Below the program's own frames, if it has any there, are only those of signals. */
static bool is_unused_part(const stack_t *signal_stack, uintptr_t sp, uintptr_t address) {
    uintptr_t start = (uintptr_t)signal_stack->ss_sp, size = signal_stack->ss_size;
    return address - start < size && (sp - start >= size || address < sp - RED_ZONE);
}

/* Our signals save every register on the program's alternate stack, and we leave more there. */
static bool is_left_by_signal(uintptr_t address) {
    size_t count;
    const struct parked_thread *threads = world_threads(&count);
    for (size_t i = 0; i < count; i++) {
        const ucontext_t *context = threads[i].context;
        if (context && is_unused_part(&context->uc_stack, context_sp(context), address))
            return true;
    }
    uintptr_t sp = own_context ? context_sp(own_context) : frame_caller_sp(own_call_frame);
    return is_unused_part(&own_signal_stack, sp, address);
}

/* The list is in order of kind, and when it is full the later kinds give way: a global or a heap
 * object is the likelier thing to fix. */
static void add(const struct holder *holder) {
    if (holder->kind != HOLDER_REGISTER && is_left_by_signal(holder->address))
        return;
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

static void find_calls(struct holder *holder, struct cursor cursor) {
    for (bool has_caller = true; has_caller && holder->call_count < HOLDER_CALLS;) {
        struct holder_call call = {site_at(cursor.address), cursor.sp, cursor.fp, 0};
        has_caller = call.site && cursor_step(&cursor, site_get(call.site)->rule);
        call.cfa = has_caller ? cursor.sp : 0;
        bool is_further_out = holder->kind == HOLDER_STACK && call.cfa <= holder->address;
        if (is_further_out && holder->call_count <= 1)
            holder->call_count = 0;
        if (has_caller)
            holder->calls[holder->call_count++] = call;
    }
}

/* What is needed to name the variable is there only while its thread is stopped. */
static void note_thread(struct holder *holder) {
    size_t count, i = 0;
    const struct parked_thread *threads = world_threads(&count);
    while (i < count && !(threads[i].context && threads[i].number == holder->thread))
        i++;
    if (i == count && holder->thread != thread_number())
        return;
    const ucontext_t *context = i < count ? threads[i].context : own_context;
    if (holder->kind == HOLDER_THREAD_LOCAL)
        holder->thread_pointer =
            i < count ? thread_control_block(threads[i].storage) : arch_thread_pointer();
    else if (holder->kind == HOLDER_STACK || holder->kind == HOLDER_REGISTER)
        find_calls(holder, context ? cursor_of_context(context) : cursor_of_caller(own_call_frame));
}

bool holders_find(const struct object *object, const ucontext_t *context,
                  const uintptr_t *call_frame, struct holders *holders) {
    uintptr_t sp = call_frame ? frame_caller_sp(call_frame) : 0;
    own_context = context;
    own_call_frame = call_frame;
    /* With SS_AUTODISARM, only the signal's context still has it. */
    if (context)
        own_signal_stack = context->uc_stack;
    else
        sys(SYS_sigaltstack, NULL, &own_signal_stack);
    target = object;
    found = holders;
    found->count = found->total = 0;
    heap_each_live(search_object, NULL);
    bool complete = roots_visit(
        &(struct roots){.context = context, .sp = sp, .precise = true, .visit = search_root});
    if (pool_chunks_exist())
        heap_each_live(drop_those_in_chunk, NULL);
    for (size_t i = 0; i < found->count; i++)
        note_thread(&found->list[i]);
    return complete;
}
