/* What a faulting x86-64 instruction was doing. Safe in a signal handler. */
#pragma once

#include "os/base.h"

/* Whether it reads the memory that it writes, as `count--` does. The processor calls that a write;
 * the source, Valgrind and an unoptimised build all have the read first. */
bool instruction_reads_first(uintptr_t address);
