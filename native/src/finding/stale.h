/* The uses after free that --fast sees only by their traces, in or from an object's poison. */
#pragma once

#include "finding/finding.h"

/* The byte at `address` was written while its object was queued. */
void stale_report_write(uintptr_t address);

/* If `address` comes from poison, makes `finding` a read of the object that it was in. The finding
 * keeps its moment, which is where the pointer was followed. */
bool stale_explain_pointer(uintptr_t address, struct finding *finding);
