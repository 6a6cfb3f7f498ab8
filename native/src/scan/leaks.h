/* Finds the objects that nothing reaches any more. The caller holds the runtime lock and has
 * stopped the world. */
#pragma once

#include "scan/roots.h"

/* Valgrind's kinds, in the order of the bits of options.loss_records. */
enum leak_kind {
    LEAK_DEFINITE,
    LEAK_INDIRECT,
    LEAK_POSSIBLE,
    LEAK_REACHABLE,
    LEAK_KIND_COUNT
};

extern const char *const leak_kind_names[LEAK_KIND_COUNT];

/* The objects of one kind from one allocation stack. Those that only lost objects point to are
 * indirect, and also counted in the `indirect_bytes` of a definite one, as Valgrind does. */
struct leak {
    enum leak_kind kind;
    struct object example;
    size_t count, bytes, indirect_bytes;
};

/* Set once libc and libstdc++ have freed their own objects. Until then, those are left out. */
extern bool leaks_libraries_have_released;

/* `context` and `sp` are as in struct roots. Only definite leaks are visited, unless
 * options.loss_records is set. False if the scan could not be done. */
bool leaks_find(const ucontext_t *context, uintptr_t sp, void (*visit)(const struct leak *leak));
