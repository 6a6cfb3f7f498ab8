/* What the probes of the kernel share: making and revoking aliases, and printing checks. */
#pragma once

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define ARCH_KML_ENABLE 0x4b01
#define ARCH_KML_ALIAS_TABLE 0x4b02
#define ARCH_KML_FREE_TABLE 0x4b03

#define ALIAS_START (96UL << 39)
#define ALIAS_END (160UL << 39)
#define CANONICAL_START (160UL << 39)
#define DIRECT_MAP 0xffff888000000000UL /* 4 levels, no KASLR */

#define PAGE 4096UL
#define PTE_PRESENT 1UL
#define PTE_FRAME 0x000ffffffffff000UL

typedef volatile uint64_t pte_t;

static void die(const char *what) {
    perror(what);
    exit(2);
}

static int cpl(void) {
    unsigned int cs;

    __asm__ volatile("mov %%cs, %0" : "=r"(cs));
    return cs & 3;
}

/* Walk our own page tables.  The upper levels must be present. */
static pte_t *pte_of(const volatile void *addr) {
    uint64_t entry;
    pte_t *slot = NULL;

    __asm__ volatile("mov %%cr3, %0" : "=r"(entry));
    for (int shift = 39; shift >= 12; shift -= 9) {
        pte_t *table = (pte_t *)(DIRECT_MAP + (entry & PTE_FRAME));

        slot = &table[((uintptr_t)addr >> shift) & 511];
        entry = *slot;
    }
    return slot;
}

/* Give the object at @canonical, within one page, a second address. */
static void *alias_create(void *canonical) {
    static uintptr_t next = ALIAS_START;
    uintptr_t page = __atomic_fetch_add(&next, PAGE, __ATOMIC_RELAXED);
    pte_t *table;

    /* A real allocator asks once for every 512 aliases. */
    table = (pte_t *)syscall(SYS_arch_prctl, ARCH_KML_ALIAS_TABLE, page);
    if (table == (pte_t *)-1)
        die("ARCH_KML_ALIAS_TABLE");

    /* A write that changes nothing makes the page present and ours. */
    __asm__ volatile("orb $0, %0" : "+m"(*(char *)canonical) : : "memory");
    table[page / PAGE % 512] = *pte_of(canonical);
    __asm__ volatile("" : : : "memory");

    return (void *)(page + (uintptr_t)canonical % PAGE);
}

static void alias_revoke(const volatile void *alias) {
    *pte_of(alias) &= ~PTE_PRESENT;
    __asm__ volatile("invlpg (%0)" : : "r"(alias) : "memory");
}

static int failures;
static __thread sigjmp_buf *recover;
static __thread void *volatile fault_addr;
static __thread volatile int fault_code;

static void check(bool ok, const char *what) {
    printf("%s %s\n", ok ? "ok  " : "FAIL", what);
    failures += !ok;
}

static void on_segv(int sig, siginfo_t *info, void *context) {
    if (!recover)
        abort();
    fault_addr = info->si_addr;
    fault_code = info->si_code;
    siglongjmp(*recover, 1);
}

static void handle(int sig, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {
        .sa_sigaction = handler,
        .sa_flags = SA_SIGINFO | SA_RESTART,
    };

    if (sigaction(sig, &action, NULL))
        die("sigaction");
}

/* Does an access raise SIGSEGV, with exactly @p in si_addr? */
static bool faults(volatile char *p, bool write) {
    sigjmp_buf env;

    fault_addr = NULL;
    recover = &env;
    if (!sigsetjmp(env, 1)) {
        if (write)
            *p = 0;
        else
            (void)*p;
    }
    recover = NULL;
    return fault_addr == p;
}

/* Memory that aliases may point at. */
static char *new_pages(size_t count) {
    static uintptr_t next = CANONICAL_START;
    void *at = (void *)__atomic_fetch_add(&next, count * PAGE, __ATOMIC_RELAXED);
    char *p = mmap(at, count * PAGE, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

    if (p == MAP_FAILED)
        die("mmap");
    return p;
}

static pid_t spawn(void) {
    pid_t pid = fork();

    if (pid < 0)
        die("fork");
    return pid;
}

static bool succeeds(pid_t pid) {
    int status;

    return waitpid(pid, &status, 0) == pid && status == 0;
}

static void enter_ring0(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    handle(SIGSEGV, on_segv);
    if (syscall(SYS_arch_prctl, ARCH_KML_ENABLE, 0L))
        die("ARCH_KML_ENABLE (is this the KML guest?)");
}

static int conclude(void) {
    puts(failures ? "FAILED" : "all passed");
    return failures != 0;
}
