/* What the runtime may take of the process's mappings and address space, so that the program
 * keeps room for its own. Safe anywhere. */
#pragma once

#include "base/base.h"

enum {
    /* This many stay closed, where that costs mappings. */
    BUDGET_NEWEST_FREES = 10000
};

/* Records that we made `count` more mappings, or fewer. */
void budget_add_mappings(long count);

/* The same for borders between open and closed pages, which can be won back. */
void budget_add_borders(long count);

/* From now on new objects leave room for the borders of the newest frees. */
void budget_reserve_borders(void);

/* The process has this many mappings in all, or as many as the kernel allows. */
void budget_note_total(long count);
void budget_note_limit_reached(void);

/* Whether new objects may cost mappings. This gives out first, so that the objects that already
 * have an alias can still be revoked. */
bool budget_allow_growth(void);

/* Whether that is about to end, and dead objects should make way. */
bool budget_growth_is_scarce(void);

/* Whether revoking a large object may split a mapping. */
bool budget_allow_split(void);

/* How many more borders there may be, and how many in all. A little is held back for the above. */
long budget_left(void);
long budget_for_borders(void);
bool budget_has_borders(void);

INLINE bool budget_is_short(void) {
    return budget_left() <= 0;
}

/* Whether `ulimit -v` has room for `bytes` of views in all. */
bool budget_allow_views(size_t bytes);

/* How much of the mappings is ours, or of the address space that views may take if that is more. */
size_t budget_percent_used(size_t view_bytes);

enum limit {
    LIMIT_MAPPINGS,
    LIMIT_SANDBOX,
    LIMIT_ADDRESS_SPACE,
    LIMIT_REVOCATION,
    LIMIT_COUNT
};

/* Why the kernel refused a mapping that the budget allowed: it says ENOMEM for either limit. */
enum limit budget_limit_behind_failure(void);

/* Tells the user, once, that `limit` left objects unprotected, and what cures it. */
void budget_warn(enum limit limit);

/* The same for giving up old freed objects, which does not fail --strict. */
void budget_warn_of_reopening(void);

/* Learns which cure works here, before the program can forbid the calls that tell. */
void budget_look_around(bool uffd_was_refused);
