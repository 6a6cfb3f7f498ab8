/* What a faulting instruction was doing. */
#pragma once

#include "base/base.h"

enum {
    LONGEST_INSTRUCTION = 15
};

/* Whether it reads the memory that it writes, as `count--` does. The processor calls that a write;
 * the source, Valgrind and an unoptimised build all have the read first. `size` bytes of its code
 * could be read. */
bool instruction_reads_first(const uint8_t *code, size_t size);
