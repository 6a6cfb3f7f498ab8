/* For --fast: freed objects that wait, poisoned, until their view is revoked in one batch. Their
 * records are closed, so everything that looks at objects sees them as freed. Their slots are not
 * reused, and the reclaimer leaves their pages alone. */
#pragma once

#include "heap/aliased/view.h"
#include "heap/poison.h"

/* Gets the first byte of an object that was written while it waited. */
typedef void stale_write_visitor(uintptr_t address);

INLINE bool batch_can_take(uintptr_t address) {
    const struct view *view = view_at(address);
    return view->is_batched && !view->tampered && poison_serves(address);
}

/* In place of alias_revoke. Takes no lock. */
INLINE void batch_add(uintptr_t address, size_t size) {
    poison_fill(address, canonical_of(address), size);
    view_note_page(view_at(address)->queued, page_in_view(address));
}

INLINE bool batch_holds(uintptr_t address) {
    return bits_test(view_at(address)->queued, page_in_view(address));
}

INLINE bool batch_is_waiting(const struct view *view) {
    return bits_find(view->queued, 0, VIEW_PAGES, true) < VIEW_PAGES;
}

/* Whether the view probably has no live object, and will get none. */
INLINE bool batch_has_died(const struct view *view) {
    return view->state == VIEW_IDLE &&
           atomic_load_explicit(&view->ended, memory_order_relaxed) == view->made;
}

/* What waits in all views. A thread adds its frees now and then, so these can be below 0. */
extern struct batch_totals {
    _Alignas(CACHE_LINE) _Atomic long objects;
    _Atomic long bytes;
} batch_totals;

/* Before up to UNLOADED_AT_ONCE views are closed. Each would interrupt the process's other running
 * cores to flush their TLBs, and this does so once for all. Takes the runtime lock. */
void batch_prepare(struct view *const *views, size_t count);

/* Revokes all that waits in the view, whichever threads freed it. Needs the runtime lock. */
void batch_close(struct view *view, stale_write_visitor *visit);
