/* Mistakes that ring 3 would stop, and the trap flag. */
#include "probe.h"

#define TRAP_FLAG 0x100
#define KERNEL_TEXT 0xffffffff81000000UL

static bool raises_segv(void (*action)(void)) {
    sigjmp_buf env;
    volatile bool raised = true;

    recover = &env;
    if (!sigsetjmp(env, 1)) {
        action();
        raised = false;
    }
    recover = NULL;
    return raised;
}

static void halt_for_ever(void) {
    __asm__ volatile("1: hlt; jmp 1b");
}

static void read_non_canonical(void) {
    (void)*(volatile char *)0xdeadbeefdeadbeefUL;
}

static void call_direct_map(void) {
    ((void (*)(void))(DIRECT_MAP + 0x200000))();
}

static volatile int ticks;

static void on_tick(int sig, siginfo_t *info, void *context) {
    ticks++;
}

/* Each instruction of the loop follows a byte that reads as HLT. */
static void spin_among_halt_bytes(void) {
    __asm__ volatile("jmp 1f; hlt\n"
                     "1: mov $0xf4, %%al\n"
                     "cmpl $50, %0; jl 1b" ::"m"(ticks)
                     : "rax");
}

static void test_halt(void) {
    struct itimerval on = {{0, 2000}, {0, 2000}}, off = {0};

    check(raises_segv(halt_for_ever) && fault_code == SI_KERNEL, "a loop of HLT gives SIGSEGV");
    handle(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &on, NULL);
    check(!raises_segv(spin_among_halt_bytes), "a byte that only looks like HLT does not");
    setitimer(ITIMER_REAL, &off, NULL);
}

static void test_wild_pointers(void) {
    check(faults((char *)-1, false) && faults((char *)-8, true) &&
              faults((char *)0xffff800000000000UL, false),
          "unmapped kernel addresses give SIGSEGV");
    check(faults((char *)KERNEL_TEXT, true), "so does writing the kernel's code");
    check(raises_segv(call_direct_map), "so does calling its data");
    check(raises_segv(read_non_canonical), "so does a non-canonical address");
}

static volatile int steps;

static void on_step(int sig, siginfo_t *info, void *context) {
    if (info->si_code == TRAP_TRACE && ++steps == 3)
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void start_stepping(int sig, siginfo_t *info, void *context) {
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static void test_trap_flag(void) {
    handle(SIGTRAP, on_step);
    handle(SIGUSR1, start_stepping);
    (void)raise(SIGUSR1);
    check(steps == 3 && cpl() == 0, "a handler can single-step with the trap flag");
}

static void *report_level(void *barrier) {
    pthread_barrier_wait(barrier);
    return cpl() == 0 ? barrier : NULL;
}

int main(void) {
    pthread_barrier_t barrier;
    pthread_t early;
    void *result = NULL;

    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&early, NULL, report_level, &barrier);
    enter_ring0();
    pthread_barrier_wait(&barrier);
    check(!pthread_join(early, &result) && result, "a thread that was there before is in ring 0");
    test_halt();
    test_wild_pointers();
    test_trap_flag();
    return conclude();
}
