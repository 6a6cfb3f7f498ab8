#include "os/sys.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <time.h>

signal_set sys_signal_mask(int how, signal_set set) {
    signal_set old = 0;
    sys(SYS_rt_sigprocmask, how, &set, &old, sizeof set);
    return old;
}

struct kernel_action sys_handle(int signal, void (*handler)(int, siginfo_t *, void *),
                                unsigned long flags, signal_set mask) {
    struct kernel_action action = {handler, flags | SA_SIGINFO | SA_RESTORER, __restore_rt, mask};
    struct kernel_action old = {0};
    sys(SYS_rt_sigaction, signal, &action, &old, sizeof mask);
    return old;
}

struct kernel_action sys_action(int signal) {
    struct kernel_action action = {0};
    sys(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask);
    return action;
}

/* With the calls that glibc's malloc makes too. */
static SLOW_PATH bool is_readable_in_sandbox(uintptr_t word) {
    long result = sys(SYS_futex, word, FUTEX_WAIT_PRIVATE, INT32_MIN, &(struct timespec){0});
    if (result != -EPERM)
        return result != -EFAULT;
    return sys(SYS_madvise, round_down(word, PAGE), PAGE, MADV_POPULATE_READ) == 0;
}

bool sys_readable(uintptr_t address) {
    /* The kernel reads the set before it rejects the operation. */
    enum {
        NO_SUCH_OPERATION = -1
    };
    if (address < PAGE)
        return false;
    uintptr_t word = round_down(address, 8);
    long result = sys(SYS_rt_sigprocmask, NO_SUCH_OPERATION, word, NULL, sizeof(signal_set));
    return result == -EINVAL || (unlikely(result == -EPERM) && is_readable_in_sandbox(word));
}

bool sys_readable_next(uintptr_t address, uintptr_t *known_page) {
    uintptr_t page = round_down(address, PAGE);
    if (!page || (page != *known_page && !sys_readable(page)))
        return false;
    *known_page = page;
    return true;
}

bool sys_try_copy(void *to, uintptr_t from, size_t size) {
    for (uintptr_t at = from; at - from < size; at = round_down(at, PAGE) + PAGE)
        if (!sys_readable(at))
            return false;
    memcpy(to, (const void *)from, size);
    return true;
}

bool sys_may_write(size_t size) {
    struct rlimit limit = {0};
    sys(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    return limit.rlim_cur >= size;
}

long sys_memory_file(size_t size) {
    if (!sys_may_write(size))
        return -EFBIG;
    long file = sys(SYS_memfd_create, "dangzero", MFD_CLOEXEC);
    if (file < 0 || sys(SYS_ftruncate, file, size) == 0)
        return file;
    sys(SYS_close, file);
    return -EFBIG;
}

size_t sys_read_file(const char *path, char *buffer, size_t capacity) {
    long file = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = 0;
    if (file >= 0) {
        length = sys(SYS_read, file, buffer, capacity - 1);
        sys(SYS_close, file);
    }
    length = length < 0 ? 0 : length;
    buffer[length] = '\0';
    return (size_t)length;
}

uint64_t sys_monotonic_ns(void) {
    struct timespec now;
    /* Only the coarse clock is sure to need no system call. */
    clock_gettime(seccomp_allows(SYS_clock_gettime) ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE,
                  &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t sys_coarse_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint32_t)now.tv_nsec / 1000000;
}

uint64_t sys_random(void) {
    enum {
        NEVER_BLOCK = 4 /* GRND_INSECURE: a guest that just booted has no entropy yet */
    };
    uint64_t value = 0;
    if (sys(SYS_getrandom, &value, sizeof value, NEVER_BLOCK) == sizeof value)
        return value;
    return hash_mix(hash_mix(arch_cycles(), getauxval(AT_RANDOM)), sys_monotonic_ns());
}

void sys_exit(int status) {
    sys(SYS_exit_group, status);
    sys(SYS_exit, status); /* all that seccomp's strict mode allows */
    for (;;)
        arch_syscall(SYS_exit_group, status, 0, 0, 0, 0, 0);
}
