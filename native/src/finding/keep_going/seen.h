/* The bugs that this process has recorded, so that each is written once and then only counted.
 * The caller holds the runtime lock. */
#pragma once

#include "finding/finding.h"

/* If the bug is known, counts this hit in its event and returns true. */
bool seen_again(const struct finding *finding);

/* `count_position` is where the event's count is in the journal, or 0. */
void seen_add(const struct finding *finding, size_t count_position);

/* In a forked child: what the parent has seen is new to this process. */
void seen_forget(void);
