/* System calls, made directly: they leave errno alone, are no cancellation points and pass by
 * every wrapper, ours included. A failure is a negative errno. All safe in a signal handler. */
#pragma once

#include "arch/arch.h"
#include "os/seccomp.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#define MADV_GUARD_REMOVE 103
#endif

#define SA_RESTORER 0x04000000
#define PROT_READ_WRITE (PROT_READ | PROT_WRITE)

/* A call that the program's own seccomp filter would not allow fails without being made. */
INLINE long sys_call(long number, long a, long b, long c, long d, long e, long f) {
    if (unlikely(atomic_load_explicit(&seccomp_filters, memory_order_relaxed)) &&
        seccomp_refuses(number, a, b, c, d, e, f))
        return -EPERM;
    return arch_syscall(number, a, b, c, d, e, f);
}

#define SYS_PADDED(number, a, b, c, d, e, f, ...)                                                  \
    sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* The kernel's signal set is one word. */
typedef uint64_t signal_set;
#define ALL_SIGNALS (~(signal_set)0)
#define FAULT_SIGNALS (signal_bit(SIGSEGV) | signal_bit(SIGBUS))
/* Those that a process brings on itself, at one instruction. */
#define OWN_DOING_SIGNALS                                                                          \
    (FAULT_SIGNALS | signal_bit(SIGILL) | signal_bit(SIGFPE) | signal_bit(SIGTRAP) |               \
     signal_bit(SIGSYS) | signal_bit(SIGABRT))
/* Those whose default action does not end the process. */
#define HARMLESS_SIGNALS                                                                           \
    (signal_bit(SIGCHLD) | signal_bit(SIGURG) | signal_bit(SIGWINCH) | signal_bit(SIGCONT) |       \
     signal_bit(SIGSTOP) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU))

INLINE signal_set signal_bit(int signal) {
    return (signal_set)1 << (signal - 1);
}

/* The kernel's struct sigaction, which is not libc's. */
struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    signal_set mask;
};

/* Changes the thread's signal mask and returns the old one. */
signal_set sys_signal_mask(int how, signal_set set);

/* Installs a handler, with SA_SIGINFO added to `flags`, and returns what was there. */
struct kernel_action sys_handle(int signal, void (*handler)(int, siginfo_t *, void *),
                                unsigned long flags, signal_set mask);

/* What the kernel does with `signal` now. */
struct kernel_action sys_action(int signal);

/* Whether a read of `address` would succeed. One system call. */
bool sys_readable(uintptr_t address);

/* The same for a series of addresses: asks only about a page other than the last readable one,
 * which it keeps in `known_page`. Start that from 0. */
bool sys_readable_next(uintptr_t address, uintptr_t *known_page);

/* Copies from memory that may not be there. */
bool sys_try_copy(void *to, uintptr_t from, size_t size);

/* Whether a file may grow to `size`. Past its limit, the process would get SIGXFSZ. */
bool sys_may_write(size_t size);

/* Opens a new file of `size` zeros that lives in memory. */
long sys_memory_file(size_t size);

/* Reads the start of a file as a string, and returns its length (0 on failure). */
size_t sys_read_file(const char *path, char *buffer, size_t capacity);

uint64_t sys_monotonic_ns(void);
/* A few milliseconds behind, and much cheaper. */
uint64_t sys_coarse_ms(void);

/* A secret number: different in each program, and at each call. */
uint64_t sys_random(void);

_Noreturn void sys_exit(int status);
