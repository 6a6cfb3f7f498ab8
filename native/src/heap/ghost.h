/* A ghost is a private page that stands in for a revoked one, with the freed object's last
 * contents, so that a stale access never reaches the slot's new owner. The caller holds the
 * runtime lock. */
#pragma once

#include "base/base.h"

/* Needs room: see ghosts_are_full. */
bool ghost_show(uintptr_t page);
void ghost_hide(uintptr_t page);

/* By a debugger, which heeds no page's protection. */
bool ghost_is_readable_when_hidden(uintptr_t page);

bool ghosts_are_full(void);

/* Takes all ghosts away if they are full. None may be showing. */
void ghosts_make_room(void);

/* In a forked child, which does not inherit them. */
void ghosts_forget(void);
