#include "arch/x86_64/registers.h"

#include <string.h>
#include <sys/user.h>

enum {
    /* In a page fault's error code: Linux's arch/x86/include/asm/trap_pf.h. */
    FAULT_WRITE = 1 << 1,
    FAULT_FETCH = 1 << 4,
    /* X86_EFLAGS_TF, in <asm/processor-flags.h>. */
    TRAP_FLAG = 1 << 8,
    SYSCALL_BYTES = 2,
    /* FP_XSTATE_MAGIC1 and struct _fpx_sw_bytes, in <asm/sigcontext.h>: the mark, and the size
     * after it, in a signal frame that has more than SSE state. */
    XSTATE_MAGIC = 0x46505853,
    XSTATE_INFO_OFFSET = 464,
    /* __USER_CS and __USER_DS, by which a debugger knows a 64-bit thread. */
    USER_CODE_SEGMENT = 0x33,
    USER_STACK_SEGMENT = 0x2b,
};

const char *const register_names[REGISTER_COUNT] = {"r8",  "r9",  "r10", "r11", "r12", "r13",
                                                    "r14", "r15", "rdi", "rsi", "rbp", "rbx",
                                                    "rdx", "rax", "rcx", "rsp", "rip"};

const uintptr_t *context_vectors(const ucontext_t *context, size_t *count) {
    const char *vectors = (const char *)context->uc_mcontext.fpregs;
    if (!vectors)
        return NULL;
    const uint32_t *info = (const uint32_t *)(vectors + XSTATE_INFO_OFFSET);
    *count = (info[0] == XSTATE_MAGIC ? info[1] : XSTATE_INFO_OFFSET) / sizeof(uintptr_t);
    return (const uintptr_t *)vectors;
}

bool context_was_writing(const ucontext_t *context) {
    return context_registers(context)[REG_ERR] & FAULT_WRITE;
}

bool context_was_fetching(const ucontext_t *context) {
    return context_registers(context)[REG_ERR] & FAULT_FETCH;
}

/* The syscall instruction leaves its return address in rcx. */
bool context_syscall_result(const ucontext_t *context, long *result) {
    *result = (long)context_registers(context)[REG_RAX];
    return context_registers(context)[REG_RCX] == context_pc(context);
}

/* The kernel has already stepped back over the instruction. */
bool context_restarts_syscall(const ucontext_t *context, long number) {
    return (long)context_registers(context)[REG_RAX] == number &&
           context_registers(context)[REG_RCX] == context_pc(context) + SYSCALL_BYTES;
}

void context_set_stepping(ucontext_t *context, bool stepping) {
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

void context_for_core(const ucontext_t *context, uintptr_t thread_pointer,
                      elf_gregset_t registers) {
    const greg_t *saved = context->uc_mcontext.gregs;
    /* clang-format off */
    struct user_regs_struct named = {
        .rax = saved[REG_RAX], .rbx = saved[REG_RBX], .rcx = saved[REG_RCX], .rdx = saved[REG_RDX],
        .rsi = saved[REG_RSI], .rdi = saved[REG_RDI], .rbp = saved[REG_RBP], .rsp = saved[REG_RSP],
        .r8 = saved[REG_R8], .r9 = saved[REG_R9], .r10 = saved[REG_R10], .r11 = saved[REG_R11],
        .r12 = saved[REG_R12], .r13 = saved[REG_R13], .r14 = saved[REG_R14], .r15 = saved[REG_R15],
        .rip = saved[REG_RIP], .eflags = saved[REG_EFL], .orig_rax = -1,
        .cs = USER_CODE_SEGMENT, .ss = USER_STACK_SEGMENT, .fs_base = thread_pointer,
    };
    /* clang-format on */
    memcpy(registers, &named, sizeof named);
}

/* A scan starts a red zone below the stack pointer, and a caller has none in use. */
void context_of_caller(ucontext_t *context, const greg_t *saved, const uintptr_t *frame) {
    *context =
        (ucontext_t){.uc_mcontext.gregs = {[REG_RBX] = saved[0],
                                           [REG_R12] = saved[1],
                                           [REG_R13] = saved[2],
                                           [REG_R14] = saved[3],
                                           [REG_R15] = saved[4],
                                           [REG_RBP] = (greg_t)frame_caller_fp(frame),
                                           [REG_RSP] = (greg_t)frame_caller_sp(frame) + RED_ZONE}};
}
