/* The registers that the kernel hands to a signal handler. */
#pragma once

#include "arch/x86_64/frames.h"

#include <sys/procfs.h>
#include <ucontext.h>

enum {
    /* The general registers. The first of them hold data; the stack and code pointers follow. */
    DATA_REGISTER_COUNT = REG_RSP,
    REGISTER_COUNT = REG_RIP + 1,
    /* The part of a ucontext_t that unwinding needs. */
    CONTEXT_REGISTERS_OFFSET = offsetof(ucontext_t, uc_mcontext.gregs),
    CONTEXT_REGISTERS_BYTES = sizeof(gregset_t),
};

extern const char *const register_names[REGISTER_COUNT];

INLINE const uintptr_t *context_registers(const ucontext_t *context) {
    return (const uintptr_t *)context->uc_mcontext.gregs;
}

INLINE uintptr_t context_pc(const ucontext_t *context) {
    return context_registers(context)[REG_RIP];
}

INLINE void context_set_pc(ucontext_t *context, uintptr_t pc) {
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

INLINE uintptr_t context_sp(const ucontext_t *context) {
    return context_registers(context)[REG_RSP];
}

INLINE uintptr_t context_fp(const ucontext_t *context) {
    return context_registers(context)[REG_RBP];
}

/* The vector and floating-point registers, as `*count` words. NULL if they were not saved. */
const uintptr_t *context_vectors(const ucontext_t *context, size_t *count);

/* What a page fault was for; if neither, for a read. */
bool context_was_writing(const ucontext_t *context);
bool context_was_fetching(const ucontext_t *context);

/* Whether the program counter is the very address that faulted. */
INLINE bool context_jumped_to_fault(const ucontext_t *context) {
    return context_pc(context) == context_registers(context)[REG_CR2];
}

/* False unless the signal came just as a system call returned. */
bool context_syscall_result(const ucontext_t *context, long *result);

/* Whether the signal interrupted this system call, and the kernel will make it again. */
bool context_restarts_syscall(const ucontext_t *context, long number);

/* While this is on, the thread gets SIGTRAP after each instruction. */
void context_set_stepping(ucontext_t *context, bool stepping);

/* The general registers as a core file has them. */
void context_for_core(const ucontext_t *context, uintptr_t thread_pointer, elf_gregset_t registers);

/* Stores the registers that a debugger needs to unwind from the function that this is in. */
INLINE void context_capture(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    __asm__ volatile("mov %%rbx, %0; mov %%rbp, %1; mov %%rsp, %2; mov %%r12, %3; mov %%r13, %4;"
                     "mov %%r14, %5; mov %%r15, %6; lea 0(%%rip), %%rax; mov %%rax, %7"
                     : "=m"(registers[REG_RBX]), "=m"(registers[REG_RBP]), "=m"(registers[REG_RSP]),
                       "=m"(registers[REG_R12]), "=m"(registers[REG_R13]), "=m"(registers[REG_R14]),
                       "=m"(registers[REG_R15]), "=m"(registers[REG_RIP])
                     :
                     : "rax");
}

/* First in a function: declares `context`, with only the registers that the caller may still be
 * using, and its part of the stack. */
#define CALLER_CONTEXT(context)                                                                    \
    greg_t saved[5];                                                                               \
    __asm__ volatile("mov %%rbx, %0; mov %%r12, %1; mov %%r13, %2; mov %%r14, %3; mov %%r15, %4"   \
                     : "=m"(saved[0]), "=m"(saved[1]), "=m"(saved[2]), "=m"(saved[3]),             \
                       "=m"(saved[4]));                                                            \
    ucontext_t context;                                                                            \
    context_of_caller(&(context), saved, __builtin_frame_address(0))

void context_of_caller(ucontext_t *context, const greg_t *saved, const uintptr_t *frame);
