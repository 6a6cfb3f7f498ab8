/* How this program was started, noted before it can change directory or environment: what a
 * command needs to start it again. */
#pragma once

#include "base/text.h"

void invocation_note(char *const *environment);

/* Adds the `start` member of docs/journal.md. The caller holds the runtime lock. */
void invocation_describe(struct text *text);
