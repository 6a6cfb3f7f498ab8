#include "heap/free_paths.h"

#include "os/lock.h"
#include "trace/index.h"

enum {
    ALWAYS_EXACT = 8,
    RECENT_LOG2 = 11,
};

struct path {
    uint64_t stacks;
    /* It stops at ALWAYS_EXACT, so that threads then only read it. */
    _Atomic uint32_t exact_count;
    _Atomic bool has_bug;
};

static struct index by_stacks;
static uint32_t path_count;
/* Pairs of stacks that have proved ordinary, scripts and all. */
static _Atomic uint64_t recent[1 << RECENT_LOG2];

INLINE uint64_t pair_of(stack_id allocation, stack_id release) {
    return (uint64_t)allocation << STACK_ID_BITS | release;
}

INLINE _Atomic uint64_t *recent_for(uint64_t pair) {
    return &recent[hash_mix(0, pair) >> (64 - RECENT_LOG2)];
}

static struct path *path_get(uint32_t id) {
    return (struct path *)region_table(REGION_FREE_PATHS) + id;
}

static bool has_stacks(uint32_t id, const void *stacks) {
    return path_get(id)->stacks == (uintptr_t)stacks;
}

static SLOW_PATH uint32_t find_or_add(uint64_t stacks, uint32_t hash) {
    runtime_lock();
    uint32_t id = index_find(&by_stacks, hash, has_stacks, (void *)stacks);
    if (!id && region_grow(REGION_FREE_PATHS, (path_count + 2) * sizeof(struct path))) {
        path_get(path_count + 1)->stacks = stacks;
        id = index_add(&by_stacks, hash, path_count + 1) ? ++path_count : 0;
    }
    runtime_unlock();
    return id;
}

/* NULL if there is no memory for it. */
INLINE struct path *path_of(stack_id allocation, stack_id release) {
    uint64_t stacks = pair_of(stack_native(allocation), stack_native(release));
    uint32_t hash = hash_mix(0, stacks) >> 32;
    uint32_t id = index_find(&by_stacks, hash, has_stacks, (void *)stacks);
    return likely(id) || (id = find_or_add(stacks, hash)) ? path_get(id) : NULL;
}

static NOINLINE bool look_up(stack_id allocation, stack_id release) {
    struct path *path = path_of(allocation, release);
    /* A stack without frames tells no path from another. */
    if (unlikely(!path || path->has_bug || release < ENTRY_COUNT))
        return false;
    uint32_t count = atomic_load_explicit(&path->exact_count, memory_order_relaxed);
    if (count < ALWAYS_EXACT) {
        atomic_store_explicit(&path->exact_count, count + 1, memory_order_relaxed);
        return false;
    }
    uint64_t pair = pair_of(allocation, release);
    *recent_for(pair) = pair;
    if (unlikely(path->has_bug)) /* another thread has just found it */
        *recent_for(pair) = 0;
    return true;
}

bool free_path_is_ordinary(stack_id allocation, stack_id release) {
    uint64_t pair = pair_of(allocation, release);
    return likely(atomic_load_explicit(recent_for(pair), memory_order_relaxed) == pair) ||
           look_up(allocation, release);
}

void free_path_keep_exact(stack_id allocation, stack_id release) {
    struct path *path = path_of(allocation, release);
    if (!path || atomic_exchange(&path->has_bug, true))
        return;
    for (size_t i = 0; i < COUNT_OF(recent); i++)
        recent[i] = 0;
}
