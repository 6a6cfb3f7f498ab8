/* What the runtime may take of the process's mappings and address space, so that the program
 * keeps room for its own. Safe anywhere. */
#pragma once

#include "base/base.h"

/* Records that we made `count` more mappings, or fewer. */
void budget_add_mappings(long count);

/* Whether new objects may cost mappings. This gives out first, so that the objects that already
 * have an alias can still be revoked. */
bool budget_allow_growth(void);

/* Whether a revocation may split a mapping. */
bool budget_allow_split(void);

/* Whether `ulimit -v` has room for `bytes` of views in all. */
bool budget_allow_views(size_t bytes);

/* How much of the mappings is ours, or of the address space that views may take if that is more. */
size_t budget_percent_used(size_t view_bytes);

enum limit {
    LIMIT_MAPPINGS,
    LIMIT_ADDRESS_SPACE,
    LIMIT_REVOCATION,
    LIMIT_COUNT
};

/* Why the kernel refused a mapping that the budget allowed: it says ENOMEM for either limit. */
enum limit budget_limit_behind_failure(void);

/* Tells the user, once, that `limit` left objects unprotected, and what cures it. */
void budget_warn(enum limit limit);
