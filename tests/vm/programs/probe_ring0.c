/* Programs in ring 0: aliases, signals, threads, fork, ptrace and exec. */
#include "probe.h"

static void test_alias(void) {
    volatile char *object = new_pages(1) + 100;
    volatile char *alias = alias_create((char *)object);
    volatile char *neighbour = alias_create((char *)object + 64);

    object[0] = 'a';
    alias[1] = 'b';
    check(alias[0] == 'a' && object[1] == 'b', "alias made by writing a PTE shares the page");

    alias_revoke(alias);
    check(faults(alias + 7, false) && faults(alias + 9, true),
          "revoke + invlpg gives SIGSEGV with the right si_addr");
    check(!faults(neighbour, true) && !faults(object, true),
          "the page's other addresses still work");
}

static void test_syscalls(void) {
    char *object = new_pages(1);
    char *from = alias_create(object), *to = alias_create(object + 64);
    int fd[2];

    if (pipe(fd))
        die("pipe");
    strcpy(from, "hello");
    check(write(fd[1], from, 6) == 6 && read(fd[0], to, 6) == 6 && !strcmp(object + 64, "hello"),
          "alias buffers work in read() and write()");

    alias_revoke(from);
    check(write(fd[1], from, 6) < 0 && errno == EFAULT, "a revoked buffer gives EFAULT");
    close(fd[0]);
    close(fd[1]);
}

static void test_mmap(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    void *inside = (void *)(ALIAS_END - PAGE);
    void *fixed = mmap(inside, PAGE, PROT_READ, flags | MAP_FIXED, -1, 0);
    void *hinted = mmap(inside, PAGE, PROT_READ, flags, -1, 0);

    check(fixed == MAP_FAILED && hinted != MAP_FAILED && hinted != inside,
          "mmap stays out of the alias range");
}

static volatile int ticks, traps, handler_cpl;

static void on_event(int sig, siginfo_t *info, void *context) {
    handler_cpl |= cpl();
    if (sig == SIGALRM)
        ticks++;
    else
        traps++;
}

/*
 * Fill the 128 bytes below %rsp, take a page fault on @untouched, a breakpoint
 * and timer signals until *@count is 20, then count the words that changed.
 */
long red_zone_damage(char *untouched, volatile int *count);
__asm__("	.pushsection .text\n"
        "red_zone_damage:\n"
        "	mov	$-16, %rcx\n"
        "1:	mov	%rcx, (%rsp,%rcx,8)\n"
        "	inc	%rcx\n"
        "	jnz	1b\n"
        "	movb	$1, (%rdi)\n"
        "	int3\n"
        "2:	cmpl	$20, (%rsi)\n"
        "	jl	2b\n"
        "	xor	%eax, %eax\n"
        "	mov	$-16, %rcx\n"
        "3:	cmp	%rcx, (%rsp,%rcx,8)\n"
        "	je	4f\n"
        "	inc	%eax\n"
        "4:	inc	%rcx\n"
        "	jnz	3b\n"
        "	ret\n"
        "	.popsection\n");

/* Each call faults on a stack page that is not there yet. */
static __attribute__((noinline)) int descend(int depth) {
    volatile char frame[PAGE];

    frame[0] = 1;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

static void test_stack(void) {
    struct itimerval on = {{0, 2000}, {0, 2000}}, off = {0};
    char *untouched = new_pages(1);
    long damage;

    handle(SIGALRM, on_event);
    handle(SIGTRAP, on_event);
    setitimer(ITIMER_REAL, &on, NULL);
    damage = red_zone_damage(untouched, &ticks);
    setitimer(ITIMER_REAL, &off, NULL);

    check(!damage && traps == 1, "red zone survives faults and signals");
    check(!handler_cpl && !cpl(), "CPL is 0 in and after signal handlers");
    check(descend(1000) == 1000, "the stack grows on demand");
}

static void return_to_bad_address(int sig, siginfo_t *info, void *context) {
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] = 1UL << 62;
}

static void test_bad_iret(void) {
    volatile bool caught = true;
    sigjmp_buf env;

    handle(SIGUSR1, return_to_bad_address);
    recover = &env;
    if (!sigsetjmp(env, 1)) {
        raise(SIGUSR1);
        caught = false;
    }
    recover = NULL;
    check(caught && !cpl(), "sigreturn to a bad address gives SIGSEGV");
}

static void *worker(void *object) {
    bool ok = true;

    for (int i = 0; i < 1000; i++) {
        volatile char *alias = alias_create(object);

        *alias = i;
        sched_yield();
        ok &= !cpl() && *(volatile char *)object == (char)i;
        alias_revoke(alias);
        ok &= faults(alias, false);
    }
    return ok ? object : NULL;
}

static void test_threads(void) {
    char *page = new_pages(1);
    pthread_t threads[4];
    bool ok = true;
    void *result;

    for (int i = 0; i < 4; i++)
        if (pthread_create(&threads[i], NULL, worker, page + 64 * i))
            die("pthread_create");
    for (int i = 0; i < 4; i++)
        ok &= !pthread_join(threads[i], &result) && result;
    check(ok, "threads run in ring 0, create and revoke aliases");
}

static void test_fork(void) {
    volatile char *object = new_pages(1);
    volatile char *alias = alias_create((char *)object);
    volatile char *revoked = alias_create((char *)object);
    uint64_t frame = *pte_of(alias) & PTE_FRAME;
    pid_t pid;

    *alias = 'p';
    alias_revoke(revoked);
    pid = spawn();
    if (!pid) {
        bool ok = !cpl() && *alias == 'p' && faults(revoked, false) &&
                  (*pte_of(alias) & PTE_FRAME) != frame;

        *alias = 'c';
        ok &= *object == 'c';
        alias_revoke(alias);
        _exit(!(ok && faults(alias, false)));
    }
    check(succeeds(pid), "fork gives the child its own aliases");

    object[1] = 'q';
    check(alias[0] == 'p' && alias[1] == 'q', "the parent's aliases are untouched");
}

static void test_debugger(void) {
    long *live = alias_create(new_pages(1));
    long *revoked = alias_create(new_pages(1));
    long value = 0;
    struct iovec local = {&value, 8}, remote = {live, 8};
    int status;
    pid_t pid;
    bool ok;

    *live = 41;
    alias_revoke(revoked);
    pid = spawn();
    if (!pid) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raise(SIGSTOP);
        _exit(*(volatile long *)live != 42 || cpl());
    }
    waitpid(pid, &status, 0);

    ok = ptrace(PTRACE_PEEKDATA, pid, live, NULL) == 41 &&
         !ptrace(PTRACE_POKEDATA, pid, live, 42L) &&
         ptrace(PTRACE_PEEKDATA, pid, revoked, NULL) == -1 &&
         process_vm_readv(pid, &local, 1, &remote, 1, 0) == 8 && value == 42;
    for (int i = 0; ok && i < 20; i++)
        ok = !ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL) && waitpid(pid, &status, 0) == pid &&
             WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP;
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
    check(succeeds(pid) && ok && *live == 41,
          "ptrace single-steps; it and process_vm_readv see aliases");
}

static void test_exit(void) {
    struct sysinfo before, after;
    bool ok = true;

    /* Each child allocates 16 MiB of tables. */
    sysinfo(&before);
    for (int i = 0; i < 8; i++) {
        pid_t pid = spawn();

        if (!pid) {
            for (uintptr_t n = 0; n < 4096; n++)
                if (syscall(SYS_arch_prctl, ARCH_KML_ALIAS_TABLE, ALIAS_START + n * 512 * PAGE) ==
                    -1)
                    _exit(1);
            _exit(0);
        }
        ok &= succeeds(pid);
    }
    sysinfo(&after);
    check(ok && (long)(before.freeram - after.freeram) < 32L << 20, "exit frees the alias tables");
}

static void test_exec(void) {
    pid_t pid = spawn();

    if (!pid) {
        execl("/proc/self/exe", "probe", "--after-exec", NULL);
        _exit(1);
    }
    check(succeeds(pid), "exec returns to ring 3; any user can leave it");
}

static int after_exec(void) {
    return !(cpl() == 3 && !setuid(65534) && syscall(SYS_arch_prctl, ARCH_KML_ENABLE, 0L) == 0 &&
             cpl() == 0);
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "--after-exec"))
        return after_exec();

    enter_ring0();
    check(cpl() == 0, "CPL is 0");

    test_alias();
    test_syscalls();
    test_mmap();
    test_stack();
    test_bad_iret();
    test_threads();
    test_fork();
    test_debugger();
    test_exit();
    test_exec();

    return conclude();
}
