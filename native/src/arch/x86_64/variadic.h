/* Standing in front of a variadic function (System V x86-64 psABI, section 3.5.7). */
#pragma once

#include "base/base.h"

#include <stdarg.h>

enum {
    WORD_ARGUMENT_REGISTERS = 6
};

/* The first two are a va_list's register save area. */
struct variadic_call {
    uintptr_t words[WORD_ARGUMENT_REGISTERS];
    uint8_t vectors[8][16];
    uintptr_t vector_count, padding;
    /* The wrapper's frame pointer points here. The other arguments follow. */
    uintptr_t frame[2];
};

/* The wrapper jumps to `target` with the arguments as they came; if that is 0 it returns `result`.
 */
struct diversion {
    uintptr_t target, result;
};

/* Makes the arguments for the function that has a va_list after the same `named` words. */
INLINE void variadic_arguments(const struct variadic_call *call, size_t named, uintptr_t *arguments,
                               va_list list) {
    list->gp_offset = named * sizeof(uintptr_t);
    list->fp_offset = sizeof call->words;
    list->overflow_arg_area = (void *)(call + 1);
    list->reg_save_area = (void *)call;
    for (size_t i = 0; i < WORD_ARGUMENT_REGISTERS; i++)
        arguments[i] = i == named ? (uintptr_t)list : call->words[i];
}

/* Exports `name`, which calls `struct diversion decide(const struct variadic_call *)`. */
#define DEFINE_VARIADIC_WRAPPER(name, decide)                                                      \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl " #name "\n"                                                                   \
            ".type " #name ", @function\n" #name ":\n"                                             \
            "   .cfi_startproc\n"                                                                  \
            "   leaq " #decide "(%rip), %r11\n"                                                    \
            "   jmp variadic_wrapper\n"                                                            \
            "   .cfi_endproc\n"                                                                    \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection\n")

/* Their shared body. Once, in the file that has them. */
#define DEFINE_VARIADIC_BODY()                                                                     \
    __asm__(".pushsection .text\n"                                                                 \
            ".type variadic_wrapper, @function\n"                                                  \
            "variadic_wrapper:\n"                                                                  \
            "   .cfi_startproc\n"                                                                  \
            "   pushq %rbp\n"                                                                      \
            "   .cfi_def_cfa_offset 16\n"                                                          \
            "   .cfi_offset %rbp, -16\n"                                                           \
            "   movq %rsp, %rbp\n"                                                                 \
            "   .cfi_def_cfa_register %rbp\n"                                                      \
            "   subq $192, %rsp\n"                                                                 \
            "   movq %rdi, (%rsp); movq %rsi, 8(%rsp); movq %rdx, 16(%rsp)\n"                      \
            "   movq %rcx, 24(%rsp); movq %r8, 32(%rsp); movq %r9, 40(%rsp)\n"                     \
            "   .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"                                                  \
            "   movups %xmm\\n, 48 + 16 * \\n(%rsp)\n"                                             \
            "   .endr\n"                                                                           \
            "   movq %rax, 176(%rsp)\n"                                                            \
            "   movq %rsp, %rdi\n"                                                                 \
            "   call *%r11\n"                                                                      \
            "   movq %rax, %r11; movq %rdx, %r10\n"                                                \
            "   movq (%rsp), %rdi; movq 8(%rsp), %rsi; movq 16(%rsp), %rdx\n"                      \
            "   movq 24(%rsp), %rcx; movq 32(%rsp), %r8; movq 40(%rsp), %r9\n"                     \
            "   .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"                                                  \
            "   movups 48 + 16 * \\n(%rsp), %xmm\\n\n"                                             \
            "   .endr\n"                                                                           \
            "   movq 176(%rsp), %rax\n"                                                            \
            "   leave\n"                                                                           \
            "   .cfi_def_cfa %rsp, 8\n"                                                            \
            "   .cfi_restore %rbp\n"                                                               \
            "   testq %r11, %r11\n"                                                                \
            "   jz 1f\n"                                                                           \
            "   jmp *%r11\n"                                                                       \
            "1: movq %r10, %rax\n"                                                                 \
            "   ret\n"                                                                             \
            "   .cfi_endproc\n"                                                                    \
            ".size variadic_wrapper, . - variadic_wrapper\n"                                       \
            ".popsection\n")

_Static_assert(offsetof(struct variadic_call, frame) == 192, "as the body lays it out");
