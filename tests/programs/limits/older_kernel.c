/* Runs a command as if the kernel lacked some features: older_kernel guard,uffd COMMAND...
 *
 * Guard regions fail as on Linux before 6.13, and userfaultfd as in a default Docker container. */
#include "../testing.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    GUARD_INSTALL = 102
};

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS_EQUAL_SKIP(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, action)

int main(int argc, char **argv) {
    unsigned guard = strstr(argv[1], "guard") ? SECCOMP_RET_ERRNO | EINVAL : SECCOMP_RET_ALLOW;
    unsigned uffd = strstr(argv[1], "uffd") ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_ALLOW;
    struct sock_filter filter[] = {
        LOAD(nr),      UNLESS_EQUAL_SKIP(SYS_userfaultfd, 1),
        ANSWER(uffd),  UNLESS_EQUAL_SKIP(SYS_madvise, 3),
        LOAD(args[2]), UNLESS_EQUAL_SKIP(GUARD_INSTALL, 1),
        ANSWER(guard), ANSWER(SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(filter), filter}) ==
          0);
    execvp(argv[2], argv + 2);
    return 1;
}
