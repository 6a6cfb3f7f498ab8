/* filtered FILTER END: enters a sandbox, uses the heap hard, and ends in the way named.
 *
 * `malloc` allows only the calls that glibc's malloc makes, and kills for any other. `picky` also
 * refuses the flags and the advice that sshd's sandbox refuses. `strict` is the kernel's own.
 * `no-altstack` kills for one call only, and END is a program to exec. */
#include "../bug.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define IF_EQUAL(value, length) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, length)
#define ALLOW(call) IF_EQUAL(SYS_##call, 1), RETURN(SECCOMP_RET_ALLOW)
#define INVALID RETURN(SECCOMP_RET_ERRNO | EINVAL)

static struct sock_filter only_malloc[] = {LOAD(nr),
                                           ALLOW(brk),
                                           ALLOW(mmap),
                                           ALLOW(munmap),
                                           ALLOW(mremap),
                                           ALLOW(mprotect),
                                           ALLOW(madvise),
                                           ALLOW(futex),
                                           ALLOW(write),
                                           ALLOW(prctl),
                                           ALLOW(exit_group),
                                           ALLOW(getrandom),
                                           RETURN(SECCOMP_RET_KILL_PROCESS)};

static struct sock_filter picky[] = {
    LOAD(nr),
    IF_EQUAL(SYS_mmap, 5),
    LOAD(args[3]),
    BPF_STMT(BPF_ALU | BPF_AND | BPF_K,
             ~(MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_FIXED_NOREPLACE)),
    IF_EQUAL(0, 1),
    RETURN(SECCOMP_RET_ALLOW),
    INVALID,
    IF_EQUAL(SYS_madvise, 3),
    LOAD(args[2]),
    BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, MADV_WIPEONFORK, 0, 1),
    INVALID,
    RETURN(SECCOMP_RET_ALLOW)};

static struct sock_filter no_altstack[] = {LOAD(nr), IF_EQUAL(SYS_sigaltstack, 1),
                                           RETURN(SECCOMP_RET_KILL_PROCESS),
                                           RETURN(SECCOMP_RET_ALLOW)};

static void install(struct sock_filter *filter, size_t length) {
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, filter}) == 0);
}

static void use_heap(void) {
    static char *kept[5000];
    for (size_t i = 0; i < 40000; i++) {
        size_t size = i % 1000 ? 16 + i % 200 : 300000;
        char **slot = &kept[i * 7 % COUNT(kept)];
        *slot = realloc(*slot, size);
        CHECK(*slot != NULL);
        memset(*slot, 'x', size);
    }
}

int main(int argc, char **argv) {
    const char *filter = argv[1], *end = argv[2];
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    char *early = malloc(10);
    if (is(end, "alarm"))
        ualarm(300000, 0);
    if (is(filter, "strict")) {
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
        free(early);
        syscall(SYS_exit, 0);
    }
    if (is(filter, "no-altstack")) {
        install(no_altstack, COUNT(no_altstack));
        return execl(end, end, NULL);
    }
    if (is(filter, "picky"))
        install(picky, COUNT(picky));
    install(only_malloc, COUNT(only_malloc));
    use_heap();
    if (is(end, "use-after-free"))
        use_after_free();
    if (is(end, "overflow"))
        early[10] = 0;
    if (is(end, "crash"))
        READ(opaque(NULL));
    if (is(end, "forbidden"))
        getppid();
    while (is(end, "alarm"))
        continue;
    return 0;
}
