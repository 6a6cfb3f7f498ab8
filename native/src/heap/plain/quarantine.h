/* Harden mode's freed slots, which wait until a scan finds no pointer to them. The caller holds the
 * runtime lock. */
#pragma once

#include "base/base.h"

/* What the last sweep met: in short slots, which every scan reads, and in all slots. */
extern struct quarantine_size { size_t short_bytes, bytes; } quarantine_swept;

/* Releases the slots that have no marked granule. */
void quarantine_sweep(const uint8_t *marks);

/* The spans that no one has taken from since the last call give their free pages back. */
void quarantine_return_idle_pages(void);
