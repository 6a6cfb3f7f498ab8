/* Lets a debugger read a freed object at its own address, as it was when it was freed. The caller
 * holds the runtime lock. */
#pragma once

#include "finding/finding.h"

/* Before the stop. Does nothing if the contents are gone. */
void preview_open(const struct finding *finding);

/* Before the program goes on from there. */
void preview_close(void);
