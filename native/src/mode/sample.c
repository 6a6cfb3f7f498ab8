/* --sample: protects the first objects of each allocation site, then ever fewer of them. */
#include "mode/mode.h"
#include "mode/protected.h"
#include "mode/unprotected.h"
#include "os/sys.h"

enum {
    /* A site is this many frames, to see through wrappers such as xstrdup and operator new. */
    SITE_FRAMES = 4,
    ALWAYS_PROTECTED = 8,
    /* After those, each protected object halves the site's rate, down to 1 in 1 << this. */
    RAREST_LOG2 = 12,

    TABLE_LOG2 = 15,
    MAX_PROBES = 8,
    SHORTCUTS = 4096,
};

/* Threads race on these without harm: a lost update protects one object more. */
struct tally {
    uint32_t key, protected_count;
};

/* A frame rule in one word, beside the low half of its return address. This walk runs for every
 * allocation, and needs no site ids. */
struct shortcut {
    _Alignas(uint64_t) uint32_t tag;
    uint16_t frame_words;
    uint8_t fp_words;
    bool from_fp;
};

static _Atomic struct shortcut shortcuts[SHORTCUTS];
static __thread uint64_t random_state;

static bool start(void) {
    return region_grow(REGION_SAMPLING, sizeof(struct tally) << TABLE_LOG2);
}

static SLOW_PATH bool is_readable_stack(const uintptr_t *start, const uintptr_t *end) {
    return sys_readable((uintptr_t)start) && sys_readable((uintptr_t)(end - 1));
}

static SLOW_PATH struct shortcut learn_shortcut(uintptr_t address) {
    struct frame_rule rule = site_get(site_at(address - 1))->rule;
    struct shortcut shortcut = {.tag = (uint32_t)address, .from_fp = rule.base == FRAME_AT_FP};
    if ((rule.base == FRAME_AT_SP || rule.base == FRAME_AT_FP) && rule.offset > 0 &&
        rule.offset / sizeof(uintptr_t) <= UINT16_MAX && rule.saved_fp <= 0 &&
        -rule.saved_fp <= rule.offset && -rule.saved_fp / sizeof(uintptr_t) <= UINT8_MAX) {
        shortcut.frame_words = rule.offset / sizeof(uintptr_t);
        shortcut.fp_words = -rule.saved_fp / sizeof(uintptr_t);
    }
    return shortcut;
}

INLINE uintptr_t return_address(const uintptr_t *sp) {
    return *(const uintptr_t *)return_address_place((uintptr_t)sp);
}

/* The walk is bounded by the stack, so a stale or mistaken shortcut can only spoil the key. */
INLINE uint64_t site_key(struct call call) {
    const uintptr_t *sp = (const uintptr_t *)frame_caller_sp(call.frame);
    const uintptr_t *fp = (const uintptr_t *)frame_caller_fp(call.frame);
    const uintptr_t *end = (const uintptr_t *)thread_stack_end((uintptr_t)call.frame);
    uint64_t key = return_address(sp);
#pragma GCC unroll 4
    for (int frame = 1; frame < SITE_FRAMES; frame++) {
        uintptr_t address = return_address(sp);
        _Atomic struct shortcut *known = &shortcuts[(address ^ address >> 12) % SHORTCUTS];
        struct shortcut shortcut = atomic_load_explicit(known, memory_order_relaxed);
        if (unlikely(shortcut.tag != (uint32_t)address))
            atomic_store_explicit(known, shortcut = learn_shortcut(address), memory_order_relaxed);
        const uintptr_t *caller_sp = (shortcut.from_fp ? fp : sp) + shortcut.frame_words;
        const uintptr_t *lowest = caller_sp - greater(shortcut.fp_words, 1);
        if (unlikely(lowest < sp || lowest >= caller_sp ||
                     (caller_sp > end && !is_readable_stack(lowest, caller_sp))))
            break;
        fp = shortcut.fp_words ? (const uintptr_t *)*lowest : fp;
        sp = caller_sp;
        key = (key << 13 | key >> 51) + return_address(sp);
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
    return mode_resize_by_copy(address, size, call);
}

const struct mode sample_mode = {
    .start = start,
    .allocate = allocate,
    .release = release,
    .resize = resize,
    .size_of = mode_size_of,
};
