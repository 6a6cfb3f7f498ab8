/* Where a pointer can be, outside the heap: registers, stacks, and all of the program's other
 * memory. The caller holds the runtime lock and has stopped the world. */
#pragma once

#include "arch/arch.h"
#include "heap/heap.h"

#include <ucontext.h>

enum root_kind {
    ROOT_REGISTERS, /* in the order of register_names */
    ROOT_VECTORS,
    ROOT_STACK,
    ROOT_MEMORY,
};

struct roots {
    /* The calling thread's registers, or NULL; and where the program's part of its stack ends. */
    const ucontext_t *context;
    uintptr_t sp;
    /* Leave out what the program can no longer be using: the dead part of each stack, the stacks
     * of threads that have ended, and the runtime's own memory. */
    bool precise;

    words_visitor *visit;
    /* What is being visited; `visit` gets this structure as its context. */
    enum root_kind kind;
    uint32_t thread;
    size_t mapping_count;
};

/* False if the mappings could not be listed. */
bool roots_visit(struct roots *roots);

/* The thread whose thread-local storage holds `address`, or 0. */
uint32_t roots_storage_owner(uintptr_t address);
