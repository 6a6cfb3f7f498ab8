/* What to do when mappings run short, where closed pages cost them. The cheapest step comes first:
 * unmap dead views, merge runs, reopen what a scan finds no pointer to, and give up the oldest. */
#pragma once

#include "base/base.h"

/* Before a new view or a large object. The caller holds the runtime lock. */
void mappings_make_room_if_short(void);

/* After the backend has failed to revoke these pages of a view: makes room and tries again.
 * Explains a failure. Takes the runtime lock. */
NOINLINE bool mappings_revoke_anyway(uintptr_t address, size_t pages);

/* After a call of the program's has failed for lack of memory or mappings. Returns whether the
 * limit of mappings was the cause and we gave some back. Takes the runtime lock. */
bool mappings_yield_to_program(void);
