/* Keeps each distinct stack once, for ever, under a small id. Safe in a signal handler; a new stack
 * takes the runtime lock. */
#pragma once

#include "trace/site.h"

#include <ucontext.h>

/* How the program entered the runtime. */
#define ENTRIES(X)                                                                                 \
    X(MALLOC, "malloc")                                                                            \
    X(CALLOC, "calloc")                                                                            \
    X(REALLOC, "realloc")                                                                          \
    X(REALLOCARRAY, "reallocarray")                                                                \
    X(MEMALIGN, "memalign")                                                                        \
    X(POSIX_MEMALIGN, "posix_memalign")                                                            \
    X(ALIGNED_ALLOC, "aligned_alloc")                                                              \
    X(VALLOC, "valloc")                                                                            \
    X(PVALLOC, "pvalloc")                                                                          \
    X(FREE, "free")                                                                                \
    X(NEW, "operator new")                                                                         \
    X(NEW_ARRAY, "operator new[]")                                                                 \
    X(DELETE, "operator delete")                                                                   \
    X(DELETE_ARRAY, "operator delete[]")                                                           \
    X(POOL_ALLOC, "dangzero_pool_alloc")                                                           \
    X(POOL_FREE, "dangzero_pool_free")                                                             \
    X(POOL_FREE_ALL, "dangzero_pool_free_all")

enum entry {
    ENTRY_NONE, /* by a fault */
#define X(id, name) ENTRY_##id,
    ENTRIES(X)
#undef X
    ENTRY_COUNT
};

extern const char *const entry_names[ENTRY_COUNT];

/* A call into the runtime. `frame` is the entry point's frame pointer, so that function must not
 * end in a tail call. */
struct call {
    const uintptr_t *frame;
    enum entry entry;
};

#define THIS_CALL(entry) ((struct call){__builtin_frame_address(0), (entry)})

/* An id below ENTRY_COUNT is that entry point alone, with no frames. */
typedef uint32_t stack_id;
enum {
    STACK_ID_BITS = 24,
    STACK_UNIT = 16
};

struct stack {
    /* See stack_cache.h; 0 for none. All that follows it never changes. */
    _Atomic uint32_t pattern;
    uint16_t entry, depth;
    site_id frames[];
};

/* The depot keeps a script's stacks too. These stand for `entry`, and say what `frames` holds. */
enum {
    KEPT_WITH_SCRIPT = 0x100, /* the id of a native stack, and that of a KEPT_SCRIPT_STACK */
    KEPT_SCRIPT_STACK,        /* ids of KEPT_SCRIPT_FRAME, innermost first */
    KEPT_SCRIPT_FRAME,        /* a struct script_frame, up to the end of its text */
};

/* Room to put an entry together. It has one word more, as they are hashed in pairs. */
#define DEPOT_DRAFT(words)                                                                         \
    union {                                                                                        \
        struct stack stack;                                                                        \
        char room[sizeof(struct stack) + ((words) + 1) * sizeof(site_id)];                         \
    }

INLINE struct stack *depot_entry(stack_id id) {
    return (struct stack *)((char *)region_table(REGION_STACKS) + (size_t)id * STACK_UNIT);
}

/* The id of a draft whose `entry`, `depth` and `frames` are set; 0 if there is no room. */
stack_id depot_keep(struct stack *draft);

/* What a cache of ids keeps above an id: the bits of its `hash` that follow those of its slot. The
 * top bit keeps the word from passing for a pointer. */
INLINE uint64_t depot_tag(uint64_t hash, unsigned slots_log2) {
    return hash << slots_log2 >> (STACK_ID_BITS + 1) << STACK_ID_BITS | (uint64_t)1 << 63;
}

/* The id without the script's side, for those who tell paths through native code apart. */
stack_id stack_native(stack_id id);

/* The native frames. */
struct stack *stack_get(stack_id id);

stack_id stack_of_call(struct call call);

/* The stack at a fault. It has the faulting frame even with --frames 0. */
stack_id stack_of_fault(const ucontext_t *context);
