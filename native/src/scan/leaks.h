/* Finds the objects that nothing reaches any more. The caller holds the runtime lock and has
 * stopped the world. */
#pragma once

#include "scan/roots.h"

/* The lost objects from one allocation stack. Objects that only other lost ones point to are not
 * listed, but counted in their `indirect_bytes`, as Valgrind does. */
struct leak {
    struct object example;
    size_t count, bytes, indirect_bytes;
};

/* `context` and `sp` are as in struct roots. False if the scan could not be done. */
bool leaks_find(const ucontext_t *context, uintptr_t sp, void (*visit)(const struct leak *leak));
