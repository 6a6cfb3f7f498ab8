/* Writes a core file for --core. */
#pragma once

#include "finding/finding.h"

/* Called with the runtime lock, every signal blocked and the other threads running. Returns the
 * file's path, or NULL. */
const char *core_write(const struct finding *finding);
