/* Closing pages with mprotect. Each border between an open and a closed page costs a mapping, so
 * the borders are counted, and each page knows how long ago it was revoked: when mappings run
 * short, heap/aliased/reopening.h takes the oldest.
 *
 * Takes no lock. The caller owns the pages, as for backend.h. */
#pragma once

#include "backend/backend.h"
#include "os/region.h"

/* Revocations so far in this process. It wraps, and skips 0. */
extern _Atomic uint32_t borders_clock;

/* For each page of the view, the clock when it was revoked. */
INLINE uint32_t *borders_times(const struct view_memory *view) {
    return (uint32_t *)region_table(REGION_REVOCATION_TIMES) + (view->base - ALIASES_BASE) / PAGE;
}

/* As `map`, `unmap`, `forget`, `revoke` and `reopen` of a backend. */
long borders_map(struct view_memory *view);
void borders_unmap(struct view_memory *view);
void borders_forget(struct view_memory *view);
bool borders_revoke(struct view_memory *view, size_t page, size_t count);
bool borders_reopen(struct view_memory *view, size_t page, size_t count);

/* Closes pages that hold no live object, whatever the budget says. Their times stay. */
bool borders_close(struct view_memory *view, size_t page, size_t count);

/* In a forked child: closes what was closed in the parent, which is known to fit the budget. */
bool borders_restore(struct view_memory *view, const struct view_memory *in_parent,
                     const uint64_t dead[VIEW_WORDS]);

/* Threads that change neighbouring pages at once miscount. This counts the view's borders anew. */
void borders_recount(struct view_memory *view);
