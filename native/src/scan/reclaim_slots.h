/* Harden mode's reclaimer: releases the quarantined slots that nothing points to. The caller holds
 * the runtime lock. */
#pragma once

#include "base/base.h"

/* Freed since the last scan. */
extern size_t quarantined_bytes;

/* Runs if what it would win is worth what the last scan cost. */
void reclaim_slots_if_due(void);
