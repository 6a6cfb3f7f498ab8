/* The loader's calls. Those that find or bind symbols judge by their return address who is asking,
 * so their wrappers end in a jump. */
#include "object/rivals.h"
#include "object/start.h"
#include "os/symbols.h"
#include "trace/site.h"

#include <dlfcn.h>

/* None has more than three arguments, and three words keep the stack aligned. */
#define LOOKS_UP_SYMBOLS(name)                                                                     \
    __attribute__((used)) uintptr_t before_##name(void) {                                          \
        rivals_expect_lookups();                                                                   \
        return (uintptr_t)NEXT(name);                                                              \
    }                                                                                              \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl " #name "\n"                                                                   \
            ".type " #name ", @function\n" #name ":\n"                                             \
            "   .cfi_startproc\n"                                                                  \
            "   subq $24, %rsp\n"                                                                  \
            "   .cfi_adjust_cfa_offset 24\n"                                                       \
            "   movq %rdi, (%rsp); movq %rsi, 8(%rsp); movq %rdx, 16(%rsp)\n"                      \
            "   call before_" #name "\n"                                                           \
            "   movq (%rsp), %rdi; movq 8(%rsp), %rsi; movq 16(%rsp), %rdx\n"                      \
            "   addq $24, %rsp\n"                                                                  \
            "   .cfi_adjust_cfa_offset -24\n"                                                      \
            "   jmp *%rax\n"                                                                       \
            "   .cfi_endproc\n"                                                                    \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection\n")

LOOKS_UP_SYMBOLS(dlopen);
LOOKS_UP_SYMBOLS(dlmopen);
LOOKS_UP_SYMBOLS(dlsym);
LOOKS_UP_SYMBOLS(dlvsym);

EXPORT int dlclose(void *handle) {
    int result = NEXT(dlclose)(handle);
    if (runtime_is_checking)
        sites_drop_unloaded();
    return result;
}
