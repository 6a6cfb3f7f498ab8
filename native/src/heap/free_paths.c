#include "heap/free_paths.h"

#include "os/lock.h"
#include "trace/index.h"

enum {
    ALWAYS_EXACT = 8,
    /* After those, 1 free in 256 is exact. That share halves after each 64 of them, down to 1 in
     * 4,096, as each takes a huge page's view apart. */
    FIRST_SHARE_LOG2 = 8,
    LAST_SHARE_LOG2 = 12,
    EXACT_PER_HALVING = 64,
    PROVEN = ALWAYS_EXACT + (LAST_SHARE_LOG2 - FIRST_SHARE_LOG2) * EXACT_PER_HALVING,
};

struct path {
    uint64_t stacks;
    /* It stops at PROVEN, so that threads then only read it. */
    _Atomic uint32_t exact_count;
    _Atomic bool has_bug;
};

static struct index by_stacks;
static uint32_t path_count;
static __thread uint64_t random_state;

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
    uint64_t stacks = (uint64_t)stack_native(allocation) << STACK_ID_BITS | stack_native(release);
    uint32_t hash = hash_mix(0, stacks) >> 32;
    uint32_t id = index_find(&by_stacks, hash, has_stacks, (void *)stacks);
    return likely(id) || (id = find_or_add(stacks, hash)) ? path_get(id) : NULL;
}

bool free_path_is_ordinary(stack_id allocation, stack_id release) {
    struct path *path = path_of(allocation, release);
    /* A stack without frames tells no path from another. */
    if (unlikely(!path || path->has_bug || release < ENTRY_COUNT))
        return false;
    uint32_t count = atomic_load_explicit(&path->exact_count, memory_order_relaxed);
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    if (likely(count >= ALWAYS_EXACT &&
               random_state >>
                   (64 - FIRST_SHARE_LOG2 - (count - ALWAYS_EXACT) / EXACT_PER_HALVING)))
        return true;
    if (count < PROVEN)
        atomic_store_explicit(&path->exact_count, count + 1, memory_order_relaxed);
    return false;
}

void free_path_keep_exact(stack_id allocation, stack_id release) {
    struct path *path = path_of(allocation, release);
    if (path)
        path->has_bug = true;
}
