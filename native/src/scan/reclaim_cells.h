/* The sparse heap's reclaimer. A freed object keeps its cell and its contents until a scan finds
 * nothing that leads to it. */
#pragma once

#include "heap/sparse/cell.h"

void reclaim_cells_count_freed(const struct cell *cell);
bool reclaim_cells_is_due(void);

/* After a survey, with the world stopped for both. False if the scan could not be done. */
bool reclaim_unreachable_cells(void);

/* For want of a scan: gives up the objects that were freed before the last try. */
void reclaim_oldest_cells(void);
