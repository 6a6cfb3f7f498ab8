/* Runs a command as if the kernel lacked some features: older_kernel guard,uffd COMMAND...
 *
 * With "guard", guard regions fail as on Linux before 6.13. With "uffd", userfaultfd is refused.
 * "docker" refuses all that Docker's default profile does, of the calls that we and GDB make. */
#include "../testing.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    GUARD_INSTALL = 102
};

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS_EQUAL_SKIP(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define ANSWER(error) BPF_STMT(BPF_RET | BPF_K, answer(error))
#define CALL(name, error) LOAD(nr), UNLESS_EQUAL_SKIP(SYS_##name, 1), ANSWER(error)
#define CALL_WITH(name, argument, value, error)                                                    \
    LOAD(nr), UNLESS_EQUAL_SKIP(SYS_##name, 3), LOAD(args[argument]), UNLESS_EQUAL_SKIP(value, 1), \
        ANSWER(error)

static unsigned answer(int error) {
    return error ? SECCOMP_RET_ERRNO | error : SECCOMP_RET_ALLOW;
}

int main(int argc, char **argv) {
    int docker = strstr(argv[1], "docker") ? EPERM : 0;
    struct sock_filter filter[] = {
        CALL(userfaultfd, strstr(argv[1], "uffd") ? EPERM : docker),
        CALL_WITH(madvise, 2, GUARD_INSTALL, strstr(argv[1], "guard") ? EINVAL : 0),
        CALL(process_madvise, docker),
        CALL(kcmp, docker),
        CALL(clone3, docker ? ENOSYS : 0),
        CALL_WITH(personality, 0, ADDR_NO_RANDOMIZE, docker),
        ANSWER(0),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(filter), filter}) ==
          0);
    execvp(argv[2], argv + 2);
    return 1;
}
