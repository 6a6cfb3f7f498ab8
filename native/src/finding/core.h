/* Writes a core file for --core. The kernel's would depend on core_pattern and `ulimit -c`, and
 * would have either no views or a page for each object. In ours the views share the bytes of the
 * canonical heap. Safe in a signal handler; the caller holds the runtime lock. */
#pragma once

#include "finding/finding.h"

/* For a finding that is no fault: the registers of a frame that is still on the program's stack. */
extern mcontext_t core_caller;

INLINE void core_mark_caller(void) {
    greg_t *registers = core_caller.gregs;
    __asm__ volatile("mov %%rbx, %0; mov %%rbp, %1; mov %%rsp, %2; mov %%r12, %3; mov %%r13, %4;"
                     "mov %%r14, %5; mov %%r15, %6; lea 0(%%rip), %%rax; mov %%rax, %7"
                     : "=m"(registers[REG_RBX]), "=m"(registers[REG_RBP]), "=m"(registers[REG_RSP]),
                       "=m"(registers[REG_R12]), "=m"(registers[REG_R13]), "=m"(registers[REG_R14]),
                       "=m"(registers[REG_R15]), "=m"(registers[REG_RIP])
                     :
                     : "rax");
}

/* Called with every signal blocked and the other threads running. Returns the file's path, or
 * NULL after a warning. */
const char *core_write(const struct finding *finding);
