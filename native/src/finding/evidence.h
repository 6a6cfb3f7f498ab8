/* Collects what the heaps and the registers say about a fault. Safe in a signal handler. */
#pragma once

#include "finding/finding.h"

/* An object's `address` is 0 if there is none. */
struct evidence {
    uintptr_t address;
    enum access access;
    /* The instruction reads the memory before it writes it. */
    bool reads_first;

    /* The freed object whose page this is. */
    struct object dead;
    /* The register that points into it nearest to the fault, or 0; and whether one points to its
     * start. */
    uintptr_t pointer;
    bool has_start;

    /* The live object that ends last before the page, or whose guard page it is; and whether the
     * last byte of its canary is gone. */
    struct object before;
    bool canary_is_gone;

    /* The live object that starts just after the page. */
    struct object after;

    /* The nearest live object that a register points to the start of. */
    struct object base;
};

/* heap_find, but waits for a free that another thread is just recording. */
bool evidence_find(uintptr_t address, struct object *object);

/* False if the fault is on no page that we closed. */
bool evidence_gather(const siginfo_t *info, const ucontext_t *context, struct evidence *evidence);
