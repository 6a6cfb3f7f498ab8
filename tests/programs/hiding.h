/* Keeping an address where no scan can see it. */
#pragma once

#include "testing.h"

static inline uintptr_t hide(const void *pointer) {
    return ~(uintptr_t)pointer;
}

static inline char *reveal(uintptr_t hidden) {
    __asm__ volatile("" : "+r"(hidden));
    return (char *)~hidden;
}

/* Overwrites the copies that returned functions left on the stack and in scratch registers. */
static NOINLINE __attribute__((unused)) void wipe_traces(void) {
    /* No call: binding one would save the registers further down. */
    volatile long below[PAGE];
    for (size_t i = 0; i < COUNT(below); i++) {
        below[i] = 0;
    }
    __asm__ volatile(".irp name, eax, ecx, edx, esi, edi, r8d, r9d, r10d, r11d\n"
                     "xor %%\\name, %%\\name\n"
                     ".endr\n"
                     ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                     "pxor %%xmm\\number, %%xmm\\number\n"
                     ".endr"
                     :
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1",
                       "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
                       "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}
