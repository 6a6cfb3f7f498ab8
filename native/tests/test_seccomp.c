/* Our reading of a seccomp filter, against the kernel's. */
#include "os/sys.h"
#include "unit.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FILTERS = 60,
    CALLS = 50,
    STEPS = 30,
    SLOTS = 2
};

#define STATEMENT(code, k) ((struct sock_filter)BPF_STMT(code, k))
#define JUMP(code, k, yes, no) ((struct sock_filter)BPF_JUMP(BPF_JMP | (code), k, yes, no))
#define PICK(...) ((const int[]){__VA_ARGS__})[random_below(COUNT_OF(((int[]){__VA_ARGS__})))]

static struct sock_filter random_step(size_t steps_left) {
    uint32_t small = 1 + random_below(31), source = PICK(BPF_K, BPF_X);
    uint32_t argument = offsetof(struct seccomp_data, args) + 4 * random_below(6);
    size_t reach = lesser(steps_left, 4);
    switch (random_below(7)) {
    case 0:
        return STATEMENT(BPF_LD | BPF_W | BPF_ABS, argument);
    case 1:
        return STATEMENT(PICK(BPF_LD, BPF_LDX) | PICK(BPF_IMM, BPF_MEM, BPF_LEN), small % SLOTS);
    case 2:
        return STATEMENT(PICK(BPF_ST, BPF_STX, BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA),
                         small % SLOTS);
    case 3:
        return STATEMENT(BPF_ALU | PICK(BPF_DIV, BPF_LSH, BPF_RSH, BPF_NEG), small);
    case 4:
        return JUMP(PICK(BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET) | source, small, random_below(reach),
                    random_below(reach));
    default:
        return STATEMENT(BPF_ALU | PICK(BPF_ADD, BPF_SUB, BPF_MUL, BPF_OR, BPF_AND, BPF_XOR) |
                             source,
                         random_word());
    }
}

/* It allows every call but getppid, and that by one bit of a sum over its arguments. */
static struct sock_fprog random_filter(void) {
    static struct sock_filter code[STEPS + 8];
    struct sock_filter *next = code;
    *next++ = STATEMENT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    *next++ = JUMP(BPF_JEQ | BPF_K, SYS_getppid, 0, STEPS + SLOTS + 2);
    for (int slot = 0; slot < SLOTS; slot++)
        *next++ = STATEMENT(BPF_ST, slot);
    for (size_t left = STEPS; left; left--)
        *next++ = random_step(left);
    *next++ = JUMP(BPF_JSET | BPF_K, 1U << random_below(8), 0, 1);
    *next++ = STATEMENT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM);
    *next++ = STATEMENT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return (struct sock_fprog){next - code, code};
}

/* Returns how many calls were refused. */
static int compare_with_kernel(const struct sock_fprog *filter) {
    EXPECT(seccomp_add((uintptr_t)filter) && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0);
    seccomp_settle(true);
    int refused = 0;
    for (int call = 0; call < CALLS; call++) {
        long a = (long)random_word(), b = (long)random_below(32), c = (long)random_word();
        bool by_kernel = arch_syscall(SYS_getppid, a, b, c, 0, 0, 0) == -EDOM;
        EXPECT((sys(SYS_getppid, a, b, c) == -EPERM) == by_kernel);
        refused += by_kernel;
    }
    return refused;
}

TEST(a_call_is_refused_just_when_the_kernel_would_refuse_it) {
    int undecided = 0;
    for (int round = 0; round < FILTERS; round++) {
        struct sock_fprog filter = random_filter();
        pid_t child = fork();
        if (child == 0)
            _exit(compare_with_kernel(&filter) % CALLS ? 'y' : 'n');
        int status = 0;
        EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
        EXPECT(WEXITSTATUS(status) == 'y' || WEXITSTATUS(status) == 'n');
        undecided += WEXITSTATUS(status) == 'y';
    }
    EXPECT(undecided > 0); /* some filters did depend on the arguments */
}
