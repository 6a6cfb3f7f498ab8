/* Forks with every other object freed; the child must reach the live ones, and none of the others.
 * The argument names how it first enters a sandbox that kills it for calls it never makes itself.
 */
#include "check_fork.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define KILL(call)                                                                                 \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),                                               \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static void enter_sandbox(const char *way) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        KILL(SYS_memfd_create),
        KILL(SYS_process_madvise),
        KILL(SYS_prctl),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT(filter), filter};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (is(way, "prctl")) {
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    } else if (is(way, "SYS_prctl")) {
        CHECK(syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    } else if (is(way, "SYS_seccomp")) {
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0);
    }
}

static size_t size_of(size_t index) {
    return index % 7 ? 24 : 9000;
}

int main(int argc, char **argv) {
    static char *objects[4000];
    for (size_t i = 0; i < COUNT(objects); i++) {
        objects[i] = filled(size_of(i), (int)i);
    }
    for (size_t i = 1; i < COUNT(objects); i += 2) {
        free(opaque(objects[i]));
    }
    enter_sandbox(argv[1]);
    pid_t child = fork();
    for (size_t i = 0; i < COUNT(objects); i += 2) {
        CHECK(all_bytes_are(objects[i], (int)i, size_of(i)));
        CHECK(!is_readable(objects[i + 1]) && !is_readable(objects[i + 1] + size_of(i + 1) - 1));
    }
    return child ? status_of(child) : 0;
}
