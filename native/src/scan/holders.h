/* Finds what still points into an object. The caller holds the runtime lock and has stopped the
 * world. */
#pragma once

#include "scan/roots.h"

enum holder_kind {
    HOLDER_GLOBAL,
    HOLDER_THREAD_LOCAL,
    HOLDER_MAPPING,
    HOLDER_HEAP,
    HOLDER_STACK,
    HOLDER_REGISTER,
};

struct holder {
    enum holder_kind kind;
    /* Where the pointer is kept, and its offset in the object that it points to. */
    uintptr_t address;
    size_t points_to;
    uint32_t thread;
    const char *register_name;
    struct object owner;
};

enum {
    MAX_HOLDERS = 32
};

struct holders {
    size_t count, total;
    struct holder list[MAX_HOLDERS];
};

/* `context` and `sp` are as in struct roots. False if the scan could not be done. */
bool holders_find(const struct object *object, const ucontext_t *context, uintptr_t sp,
                  struct holders *holders);
