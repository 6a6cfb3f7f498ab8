/* What an instruction does. */
#pragma once

#include "base/base.h"

enum {
    LONGEST_INSTRUCTION = 15,
    /* int3, which a debugger puts over the first byte of an instruction. */
    BREAKPOINT_BYTE = 0xcc,
};

/* Whether it reads the memory that it writes, as `count--` does. The processor calls that a write;
 * the source, Valgrind and an unoptimised build all have the read first. `size` bytes of its code
 * could be read. */
bool instruction_reads_first(const uint8_t *code, size_t size);

/* Where the call that returns to `address` went, through any stub of the linker's. 0 if it went by
 * a register. `read` copies memory that may not be there. */
uintptr_t instruction_call_target(uintptr_t address, bool (*read)(void *, uintptr_t, size_t));
