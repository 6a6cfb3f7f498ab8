#include "arch/x86_64/system.h"

/* Unwinders and GDB know a signal frame by these very bytes, and by the name. The nop keeps
 * the address before them out of any other function. */
__asm__(".text\n"
        "   nop\n"
        ".globl __restore_rt\n"
        ".hidden __restore_rt\n"
        ".type __restore_rt, @function\n"
        "__restore_rt:\n"
        "   movq $15, %rax\n"
        "   syscall\n"
        ".size __restore_rt, . - __restore_rt\n");

__asm__(".text\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, @function\n"
        "call_on_stack:\n"
        "   .cfi_startproc\n"
        "   pushq %rbp\n"
        "   .cfi_def_cfa_offset 16\n"
        "   .cfi_offset %rbp, -16\n"
        "   movq %rsp, %rbp\n"
        "   .cfi_def_cfa_register %rbp\n"
        "   movq %rdx, %rsp\n"
        "   movq %rdi, %rax\n"
        "   movq %rsi, %rdi\n"
        "   call *%rax\n"
        "   leave\n"
        "   .cfi_def_cfa %rsp, 8\n"
        "   ret\n"
        "   .cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n");
