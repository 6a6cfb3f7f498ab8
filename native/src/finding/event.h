/* Writes findings and crashes to the journal, as docs/journal.md describes them. The caller holds
 * the runtime lock. */
#pragma once

#include "finding/finding.h"
#include "scan/holders.h"

/* `holders` and `core` may be NULL. Returns the position of the count, or 0 if the event was
 * lost. */
size_t event_write_finding(const struct finding *finding, const struct holders *holders,
                           const char *core);

void event_update_count(size_t position, uint64_t count);

/* Uses only `signal` and `context`. */
void event_write_crash(const struct finding *crash);
