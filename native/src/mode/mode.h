/* A mode: how objects are made and ended. One is chosen at start-up.
 *
 * These run with the thread marked busy, so they are never entered twice on one thread. */
#pragma once

#include "trace/depot.h"

struct mode {
    /* False if there is no memory to start. May be NULL. */
    bool (*start)(void);
    /* NULL if there is no memory. For calloc the object is zeroed. `alignment` is a power of two,
     * at least GRANULE. */
    void *(*allocate)(size_t size, size_t alignment, struct call call);
    /* Any address but 0: it reports one that is no live object. */
    void (*release)(uintptr_t address, struct call call);
    /* `size` is not 0. NULL leaves the object as it was. */
    void *(*resize)(uintptr_t address, size_t size, struct call call);
    /* 0 for what is no live object. */
    size_t (*size_of)(uintptr_t address);
    /* At exit. May be NULL. */
    void (*finish)(void);
};

extern const struct mode detect_mode, bounds_mode, fast_mode, sample_mode, harden_mode,
    survive_mode, foreign_mode;

/* The one in force. */
extern struct mode mode;

/* Parts for modes to share. */
size_t mode_size_of(uintptr_t address);
void *mode_resize_by_copy(uintptr_t address, size_t size, struct call call);
