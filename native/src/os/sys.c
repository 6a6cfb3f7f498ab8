#include "os/sys.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <time.h>

#define SA_RESTORER 0x04000000

signal_set sys_signal_mask(int how, signal_set set) {
    signal_set old = 0;
    sys(SYS_rt_sigprocmask, how, &set, &old, sizeof set);
    return old;
}

/* Unwinders and GDB know a signal frame by these very bytes, and by the name. The nop keeps
 * the address before them out of any other function. */
void __restore_rt(void);
__asm__(".text\n"
        "   nop\n"
        ".type __restore_rt, @function\n"
        "__restore_rt:\n"
        "   movq $15, %rax\n"
        "   syscall\n"
        ".size __restore_rt, . - __restore_rt\n");

void sys_handle(int signal, void (*handler)(int, siginfo_t *, void *), unsigned long flags,
                signal_set mask) {
    struct kernel_action action = {handler, flags | SA_SIGINFO | SA_RESTORER, __restore_rt, mask};
    sys(SYS_rt_sigaction, signal, &action, NULL, sizeof mask);
}

struct kernel_action sys_action(int signal) {
    struct kernel_action action = {0};
    sys(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask);
    return action;
}

bool sys_readable(uintptr_t address) {
    /* The kernel reads the set before it rejects the operation. */
    enum {
        NO_SUCH_OPERATION = -1
    };
    return address >= PAGE && sys(SYS_rt_sigprocmask, NO_SUCH_OPERATION, round_down(address, 8),
                                  NULL, sizeof(signal_set)) == -EINVAL;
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

long sys_memory_file(size_t size) {
    struct rlimit limit = {0};
    sys(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    if (limit.rlim_cur < size)
        return -EFBIG; /* the kernel would send SIGXFSZ */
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
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t sys_random(void) {
    enum {
        NEVER_BLOCK = 4 /* GRND_INSECURE: a guest that just booted has no entropy yet */
    };
    uint64_t value = 0;
    if (sys(SYS_getrandom, &value, sizeof value, NEVER_BLOCK) == sizeof value)
        return value;
    return hash_mix(hash_mix(__builtin_ia32_rdtsc(), getauxval(AT_RANDOM)), sys_monotonic_ns());
}

__asm__(".text\n"
        ".globl sys_call_on_stack\n"
        ".hidden sys_call_on_stack\n"
        ".type sys_call_on_stack, @function\n"
        "sys_call_on_stack:\n"
        "   .cfi_startproc\n"
        "   pushq %rbp\n"
        "   .cfi_def_cfa_offset 16\n"
        "   .cfi_offset %rbp, -16\n"
        "   movq %rsp, %rbp\n"
        "   .cfi_def_cfa_register %rbp\n"
        "   movq %rdx, %rsp\n"
        "   movq %rdi, %rax\n"
        "   movq %rsi, %rdi\n"
        "   call *%rax\n"
        "   leave\n"
        "   .cfi_def_cfa %rsp, 8\n"
        "   ret\n"
        "   .cfi_endproc\n"
        ".size sys_call_on_stack, . - sys_call_on_stack\n");

void sys_exit(int status) {
    for (;;)
        sys(SYS_exit_group, status);
}
