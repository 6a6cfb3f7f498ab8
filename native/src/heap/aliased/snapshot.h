/* A copy of the canonical heap for a child, where that heap is shared memory. The caller holds the
 * runtime lock. */
#pragma once

#include "base/base.h"

/* Returns the copy's address, or 0 if there is no memory for it. `is_alone` says that no other
 * thread runs, so that none can miss the descriptor that this borrows. */
uintptr_t snapshot_take(bool is_alone);

/* In the parent. */
void snapshot_drop(uintptr_t copy);

/* In the child: makes the copy the canonical heap. */
bool snapshot_adopt(uintptr_t copy);
