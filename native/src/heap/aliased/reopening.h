/* Wins mappings back, where each border between an open and a closed page costs one. A run of
 * closed pages costs two however long it is, so runs are reopened whole.
 *
 * A freed object that is reopened while something may point to it is *given up*: an access to it
 * no longer faults, but its record stays, and its alias is not handed out again.
 *
 * All of this needs the runtime lock. Other threads may go on freeing. */
#pragma once

#include "heap/aliased/view.h"
#include "heap/heap.h"

/* Closes the pages that lie between two closed runs and hold no live object. Loses nothing. */
void reopening_merge_runs(void);

/* Reopens the runs in which the reclaimer has cleared every object. Loses nothing. */
void reopening_take_cleared(void);

/* Wins `wanted` mappings if it can, from runs that have been closed for `least_age` frees or more,
 * the oldest first. Their objects are given up, unless the backend can poison them. */
void reopening_take_oldest(long wanted, uint32_t least_age);

/* For the sweep: marks the newest frees, which stay closed even if nothing points to them. */
void reopening_adjust_marks(struct view *view, uint64_t marked[VIEW_WORDS]);

/* For when the views themselves use up the mappings. Whether dead objects hold enough of them. */
bool reopening_could_forget(void);

/* Has the next sweep clear the objects that are this old, whatever points to them. 0 ends that. */
void reopening_forget_from(uint32_t age);

/* As heap_could_be_stale_write. */
bool reopening_could_explain(uintptr_t written, struct object *stale);
