/* The reclaimer: hands an alias out again once no pointer to it is left. The caller holds the
 * runtime lock. */
#pragma once

#include "base/base.h"

/* Runs if what it would win is worth what the last scan cost, or if mappings are short. */
void reclaim_aliases_if_due(void);

/* Not while concurrent_mark_is_running. */
void reclaim_aliases_now(void);

/* As mark_and_sweep counts it; SIZE_MAX if the scan failed. */
size_t reclaim_aliases_last_cost(void);
