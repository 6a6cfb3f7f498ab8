/* Finds what still points into an object. The caller holds the runtime lock and has stopped the
 * world. */
#pragma once

#include "scan/roots.h"
#include "trace/site.h"

enum holder_kind {
    HOLDER_GLOBAL,
    HOLDER_THREAD_LOCAL,
    HOLDER_MAPPING,
    HOLDER_HEAP,
    HOLDER_STACK,
    HOLDER_REGISTER,
};

enum {
    /* A register is seldom passed through more frames than these without being saved. */
    HOLDER_CALLS = 8
};

/* A frame, with what it takes to find its variables. `cfa` is its caller's stack pointer. */
struct holder_call {
    site_id site;
    uintptr_t sp, fp, cfa;
};

struct holder {
    enum holder_kind kind;
    /* Where the pointer is kept, and its offset in the object that it points to. */
    uintptr_t address;
    size_t points_to;
    uint32_t thread;
    const char *register_name;
    struct object owner;
    /* For a stack, from the frame before the word's own; for a register, from the innermost. */
    struct holder_call calls[HOLDER_CALLS];
    size_t call_count;
    /* For thread-local storage. */
    uintptr_t thread_pointer;
};

enum {
    MAX_HOLDERS = 32
};

struct holders {
    size_t count, total;
    struct holder list[MAX_HOLDERS];
};

/* The calling thread has a `context`, or else the frame of its call into the runtime. False if the
 * scan could not be done. */
bool holders_find(const struct object *object, const ucontext_t *context,
                  const uintptr_t *call_frame, struct holders *holders);
