#include "os/seccomp.h"

#include "os/memory.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#define OWN_ARCHITECTURE (ARCH_ELF_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE)

struct seccomp_filter {
    struct seccomp_filter *older;
    size_t length;
    struct sock_filter code[];
};

struct seccomp_filter *_Atomic seccomp_filters;
static __thread bool is_installing;

static uint32_t compute(uint16_t code, uint32_t left, uint32_t right) {
    switch (BPF_OP(code)) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return right ? left / right : 0;
    case BPF_OR:
        return left | right;
    case BPF_AND:
        return left & right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    default:
        return -left;
    }
}

static uint32_t jump(const struct sock_filter *at, uint32_t left, uint32_t right) {
    switch (BPF_OP(at->code)) {
    case BPF_JA:
        return at->k;
    case BPF_JEQ:
        return left == right ? at->jt : at->jf;
    case BPF_JGT:
        return left > right ? at->jt : at->jf;
    case BPF_JGE:
        return left >= right ? at->jt : at->jf;
    default:
        return left & right ? at->jt : at->jf;
    }
}

static uint32_t load(const struct sock_filter *at, const struct seccomp_data *call,
                     const uint32_t *memory) {
    switch (BPF_MODE(at->code)) {
    case BPF_ABS:
        return ((const uint32_t *)call)[at->k % sizeof *call / sizeof(uint32_t)];
    case BPF_LEN:
        return sizeof *call;
    case BPF_MEM:
        return memory[at->k % BPF_MEMWORDS];
    default:
        return at->k;
    }
}

/* The part of classic BPF that the kernel takes for seccomp. It has not checked this one yet, so
 * every index is bounded; jumps only go forward. */
static uint32_t run(const struct seccomp_filter *filter, const struct seccomp_data *call) {
    uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (size_t next = 0; next < filter->length; next++) {
        const struct sock_filter *at = &filter->code[next];
        uint16_t class = BPF_CLASS(at->code);
        uint32_t operand = BPF_SRC(at->code) == BPF_X ? x : at->k;
        if (class == BPF_RET)
            return BPF_RVAL(at->code) == BPF_A ? a : at->k;
        if (class == BPF_LD || class == BPF_LDX)
            *(class == BPF_LD ? &a : &x) = load(at, call, memory);
        else if (class == BPF_ST || class == BPF_STX)
            memory[at->k % BPF_MEMWORDS] = class == BPF_ST ? a : x;
        else if (class == BPF_ALU)
            a = compute(at->code, a, operand);
        else if (class == BPF_JMP)
            next += jump(at, a, operand);
        else if (BPF_MISCOP(at->code) == BPF_TAX)
            x = a;
        else
            a = x;
    }
    return SECCOMP_RET_KILL_PROCESS;
}

/* As a signed number, the harshest action is the lowest. */
static int32_t action_for(const struct seccomp_filter *filter, long number,
                          const uint64_t arguments[6]) {
    struct seccomp_data call = {(int)number, OWN_ARCHITECTURE, (uintptr_t)action_for, {0}};
    __builtin_memcpy(call.args, arguments, sizeof call.args);
    int32_t harshest = SECCOMP_RET_ALLOW;
    for (; filter; filter = filter->older) {
        int32_t action = (int32_t)(run(filter, &call) & SECCOMP_RET_ACTION_FULL);
        harshest = action < harshest ? action : harshest;
    }
    return harshest;
}

/* A supervisor that is asked about these must expect them, from any malloc. */
static bool is_mallocs_own(long number) {
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
           number == SYS_mprotect || number == SYS_madvise || number == SYS_futex;
}

static bool is_refusal(int32_t action, long number) {
    bool is_supervised = action == SECCOMP_RET_TRACE || action == SECCOMP_RET_USER_NOTIF;
    return action < (int32_t)SECCOMP_RET_LOG && !(is_supervised && is_mallocs_own(number));
}

SLOW_PATH bool seccomp_refuses(long number, long a, long b, long c, long d, long e, long f) {
    const struct seccomp_filter *first = is_installing ? seccomp_filters->older : seccomp_filters;
    return is_refusal(action_for(first, number, (uint64_t[]){a, b, c, d, e, f}), number);
}

bool seccomp_will_refuse(long number, long a, long b, long c, long d, long e, long f) {
    return is_refusal(action_for(seccomp_filters, number, (uint64_t[]){a, b, c, d, e, f}), number);
}

bool seccomp_punishes(long number) {
    return action_for(seccomp_filters, number, (uint64_t[6]){0}) < (int32_t)SECCOMP_RET_ERRNO;
}

bool seccomp_add(uintptr_t program) {
    struct sock_fprog given;
    if (!sys_try_copy(&given, program, sizeof given) || given.len > BPF_MAXINSNS)
        return false;
    size_t code_bytes = given.len * sizeof *given.filter;
    struct seccomp_filter *filter = memory_map(sizeof *filter + code_bytes);
    if (!filter || !sys_try_copy(filter->code, (uintptr_t)given.filter, code_bytes))
        return false;
    filter->length = given.len;
    filter->older = seccomp_filters;
    seccomp_filters = filter;
    return is_installing = true;
}

bool seccomp_add_strict(void) {
    static struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 4, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return seccomp_add((uintptr_t) & (struct sock_fprog){COUNT_OF(code), code});
}

/* The memory of one that is dropped stays: another thread may be running it. */
void seccomp_settle(bool is_installed) {
    is_installing = false;
    if (!is_installed)
        seccomp_filters = seccomp_filters->older;
}
