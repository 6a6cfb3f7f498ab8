/* Finds the hot small objects, and moves them all to their stores when there are too many. Those
 * that are in use come back by themselves. */
#pragma once

#include "heap/sparse/cell.h"

/* Whether enough pages may have become hot. One system call. */
bool compact_is_due(void);

/* Brings each cell's `hot` up to date, and reports the damage that it meets. */
void compact_survey(const char *noticed);

/* After a survey, with the world stopped for both. */
void compact_hot_cells(void);

/* In place of those two, if the world could not be stopped. */
void compact_put_off(void);
