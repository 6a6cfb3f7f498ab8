/* --sample: protects the first objects of each allocation site, then ever fewer of them. */
#include "object/policy.h"
#include "object/protected.h"
#include "object/unprotected.h"
#include "trace/unwind.h"

enum {
    /* A site is this many frames, to see through wrappers such as xstrdup and operator new. */
    SITE_FRAMES = 4,
    ALWAYS_PROTECTED = 8,
    /* After those, each protected object halves the site's rate, down to 1 in 1 << this. */
    RAREST_LOG2 = 12,

    TABLE_LOG2 = 15,
    MAX_PROBES = 8,
};

/* Threads race on these without harm: a lost update protects one object more. */
struct tally {
    uint32_t key, protected_count;
};

static __thread uint64_t random_state;

static bool start(void) {
    return region_grow(REGION_SAMPLING, sizeof(struct tally) << TABLE_LOG2);
}

INLINE uint64_t site_key(struct call call) {
    struct cursor cursor = cursor_of_caller(call.frame);
    uint64_t key = cursor.address;
    struct site *site = site_get(site_at(cursor.address));
    for (int frame = 1; frame < SITE_FRAMES && cursor_step(&cursor, site->rule); frame++) {
        key = (key << 13 | key >> 51) + cursor.address;
        if (frame + 1 < SITE_FRAMES)
            site = site_get(site_of_caller(site, cursor.address));
    }
    return hash_mix(0, key);
}

/* When the table is crowded a site is forgotten, and starts again as a new one. */
INLINE struct tally *tally_of(uint64_t hash) {
    struct tally *table = region_table(REGION_SAMPLING), *tally = NULL;
    uint32_t key = (uint32_t)(hash >> 17) | 1;
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        tally = &table[((hash >> (64 - TABLE_LOG2)) + probe) % (1 << TABLE_LOG2)];
        if (likely(tally->key == key))
            return tally;
        if (!tally->key)
            break;
    }
    *tally = (struct tally){key, 0};
    return tally;
}

INLINE bool is_chosen(struct call call) {
    struct tally *tally = tally_of(site_key(call));
    uint32_t count = tally->protected_count;
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    if (likely(count >= ALWAYS_PROTECTED && random_state >> (63 - (count - ALWAYS_PROTECTED))))
        return false;
    tally->protected_count = lesser(count + 1, ALWAYS_PROTECTED + RAREST_LOG2 - 1);
    return true;
}

static void *allocate(size_t size, size_t alignment, struct call call) {
    if (unlikely(is_large(size, alignment) || is_chosen(call)))
        return protected_allocate(size, alignment, call);
    return unprotected_allocate(size, alignment, call);
}

static void release(uintptr_t address, struct call call) {
    if (likely(region_holds(REGION_PLAIN, address)))
        unprotected_release(address, call);
    else
        protected_release(address, call);
}

static void *resize(uintptr_t address, size_t size, struct call call) {
    if (region_holds(REGION_LARGE, address))
        return protected_resize(address, size, call);
    return policy_resize_by_copy(address, size, call);
}

const struct policy sample_policy = {
    .start = start,
    .allocate = allocate,
    .release = release,
    .resize = resize,
    .size_of = policy_size_of,
};
