/* The reclaimer: hands an alias out again once no pointer to it is left. The caller holds the
 * runtime lock. */
#pragma once

/* Runs if what it would win is worth what the last scan cost. */
void reclaim_aliases_if_due(void);
