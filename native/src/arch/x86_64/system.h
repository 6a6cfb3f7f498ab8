/* What C cannot say: system calls, stack switches and the special registers. */
#pragma once

#include "base/base.h"

#include <elf.h>

#define ARCH_NAME "x86-64"
#define ARCH_ELF_MACHINE EM_X86_64

INLINE long arch_syscall(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* Where a signal handler returns to. */
void __restore_rt(void);

/* Calls function(argument) on the stack that ends at `top`. */
void call_on_stack(void (*function)(void *), void *argument, void *top);

/* In a loop that waits for another thread. */
INLINE void arch_relax(void) {
    __builtin_ia32_pause();
}

INLINE uint64_t arch_cycles(void) {
    return __builtin_ia32_rdtsc();
}

/* glibc's control block for the calling thread. */
INLINE uintptr_t arch_thread_pointer(void) {
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

INLINE uintptr_t arch_stack_pointer(void) {
    uintptr_t sp;
    __asm__("mov %%rsp, %0" : "=r"(sp));
    return sp;
}

/* Some programs keep a tag in the bits that an address does not use. */
INLINE uintptr_t untagged(uintptr_t word) {
    return word << 16 >> 16;
}

/* The whole body of a naked function that does nothing. */
#define ARCH_RETURN() __asm__("ret")

/* Exports `name`, which calls `finder` and jumps to the function that this returns, so that the
 * return address is still the caller's. It passes on three arguments. */
#define ARCH_JUMP_THROUGH(name, finder)                                                            \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl " #name "\n"                                                                   \
            ".type " #name ", @function\n" #name ":\n"                                             \
            "   .cfi_startproc\n"                                                                  \
            "   subq $24, %rsp\n"                                                                  \
            "   .cfi_adjust_cfa_offset 24\n"                                                       \
            "   movq %rdi, (%rsp); movq %rsi, 8(%rsp); movq %rdx, 16(%rsp)\n"                      \
            "   call " #finder "\n"                                                                \
            "   movq (%rsp), %rdi; movq 8(%rsp), %rsi; movq 16(%rsp), %rdx\n"                      \
            "   addq $24, %rsp\n"                                                                  \
            "   .cfi_adjust_cfa_offset -24\n"                                                      \
            "   jmp *%rax\n"                                                                       \
            "   .cfi_endproc\n"                                                                    \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection\n")
