/* The guest's copy of the journal. The runtime maps it shared, which cannot reach the host's
 * file, so we send the CLI whatever changes. */
#pragma once

#include <stddef.h>

void journal_create(size_t size, const char *start, size_t start_length);

/* Sends the changes, and returns the milliseconds after which to call again. */
int journal_sync(void);
