/* Decides when the sparse heap is compacted and recycled, and stops the world for that. */
#pragma once

#include "heap/sparse/cell.h"

/* Before each allocation and free. */
void upkeep_if_due(void);

/* When memory has run out. */
void upkeep_reclaim_now(void);

/* Reports the damage that no one has noticed yet. */
void upkeep_at_exit(void);
