/* Makes and revokes the aliases of objects below SPAN_OBJECT_LIMIT. Takes no lock unless it says
 * so, and makes no system call but the backend's. */
#pragma once

#include "heap/aliased/view.h"

/* Pages revoked since the last sweep, give or take a batch for each thread. */
extern _Atomic size_t alias_dead_pages;

/* Objects of different groups do not share a view. Only --fast uses more than the first. */
enum __attribute__((packed)) alias_group {
    GROUP_USUAL,
    /* Some die young, and would take the views of the long-lived apart. */
    GROUP_MIXED,
    GROUP_SHORT_LIVED,
    /* A sample that is revoked at once. Among the others, each would take a whole view apart. */
    GROUP_EXACT,
    GROUP_COUNT
};

/* Set before an object is made. */
extern __thread enum alias_group alias_group;

/* Room for an object, which is not empty, and its canaries; the caller fills it and opens its
 * record. 0 if the thread needs alias_refill first. `alignment` is below a page. */
uintptr_t alias_take(size_t size, size_t alignment);

/* A quick try on the next page alone, for a size below TINY_LIMIT and the usual alignment. 0 leaves
 * it to alias_take. */
uintptr_t alias_take_tiny(size_t size);

INLINE uint64_t alias_place(uintptr_t address, size_t size) {
    return SHAPE_OF(START, address % PAGE / GRANULE) | SHAPE_OF(SIZE, size);
}

/* These two replace the thread's view for objects like these. The first returns the old one, or
 * NULL. The caller holds the runtime lock. */
struct view *alias_give_up_view(size_t size);
bool alias_refill(size_t size);

/* Revokes an object whose record the caller has closed, and releases its slot. Once this returns
 * true, no thread can reach it. */
bool alias_revoke(uintptr_t address, struct slot_granules slot, size_t pages);

/* Gives up the calling thread's views. Takes the runtime lock. */
void alias_thread_exit(void);

/* In a forked child, where no view has an owner. */
void alias_forget_views(void);

/* The address of the first page of the object that has the page of `address`. */
INLINE uintptr_t alias_first_page(uintptr_t address) {
    uint64_t shape = record_shape(record_at(address));
    size_t back = SHAPE_GET(shape, STATE) == RECORD_TAIL ? SHAPE_GET(shape, SIZE) : 0;
    return round_down(address, PAGE) - back * PAGE;
}
