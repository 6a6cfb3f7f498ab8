/* The sparse pool's reclaimer. A freed object keeps its cell and its contents until a scan finds
 * nothing that leads to it. */
#pragma once

#include "sparse/cell.h"

void recycle_count_freed(const struct cell *cell);
bool recycle_is_due(void);

/* After a survey, with the world stopped for both. False if the scan could not be done. */
bool recycle_unreachable(void);

/* For want of a scan: gives up the objects that were freed before the last try. */
void recycle_oldest(void);
