/* Objects without an alias, in the plain heap. They have a canary, and no history. */
#pragma once

#include "finding/overflow.h"
#include "heap/plain/plain.h"
#include "os/thread.h"
#include "run/coverage.h"

#include <string.h>
#include <sys/single_threaded.h>

INLINE void *unprotected_allocate(size_t size, size_t alignment, struct call call) {
    void *object = plain_allocate(size, alignment);
    if (unlikely(!object))
        return NULL;
    coverage_count_unprotected();
    return unlikely(call.entry == ENTRY_CALLOC) ? memset(object, 0, size) : object;
}

/* Checks the object at `address`, in REGION_PLAIN, and gives its slot the state `next`. False if it
 * was no live object, which is reported. */
INLINE bool unprotected_close(uintptr_t address, struct slot slot, enum slot_state next,
                              struct call call) {
    uint16_t slack = atomic_load_explicit(slot.state, memory_order_relaxed);
    if (likely(slot.address == address && slot_is_live(slack))) {
        if (likely(!slot.span->tampered) &&
            unlikely(canary_damage(address, slot.span->slot_size - slack)))
            overflow_examine(address, "free", call);
        if (__libc_single_threaded) {
            atomic_store_explicit(slot.state, next, memory_order_relaxed);
            return true;
        }
        if (likely(atomic_compare_exchange_strong(slot.state, &slack, next)))
            return true;
    }
    finding_bad_free(address, call);
    return false;
}

INLINE void unprotected_release(uintptr_t address, struct call call) {
    struct slot slot = plain_slot_at(address);
    if (likely(unprotected_close(address, slot, SLOT_FREED, call)))
        plain_give_back(slot);
}

/* Resizes a live object within its slot, if it fits and does not leave most of it empty. */
INLINE bool unprotected_resize_in_place(uintptr_t address, size_t size) {
    struct slot slot = plain_slot_at(address);
    uint16_t slack = atomic_load_explicit(slot.state, memory_order_relaxed);
    size_t room = slot.span->slot_size;
    if (slot.address != address || !slot_is_live(slack) || slot.span->tampered || size >= room ||
        room - size > lesser(room / 2 + GRANULE, SLOT_MAX_SLACK) ||
        canary_damage(address, room - slack))
        return false;
    canary_repair(address, size);
    atomic_store_explicit(slot.state, room - size, memory_order_release);
    return true;
}
