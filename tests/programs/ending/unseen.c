/* Correct programs that could tell, if we let them, that a signal's default action is caught. */
#include "../testing.h"

#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <time.h>

static void nothing(int number) {
    (void)number;
}

static void reads_back(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("%d %d %#x\n", number, action.sa_handler == SIG_DFL, action.sa_flags);
    }
    CHECK(signal(SIGTERM, nothing) == SIG_DFL);
    CHECK(signal(SIGTERM, SIG_DFL) == nothing);
    CHECK(sigset(SIGTERM, SIG_HOLD) == SIG_DFL);
    CHECK(sigset(SIGTERM, SIG_DFL) == SIG_HOLD);
    CHECK(siginterrupt(SIGHUP, 1) == 0 && signal(SIGHUP, SIG_IGN) == SIG_DFL);

    struct sigaction once = {.sa_handler = nothing, .sa_flags = SA_RESETHAND}, now;
    sigaddset(&once.sa_mask, SIGUSR2);
    CHECK(sigaction(SIGUSR1, &once, NULL) == 0 && sigaction(SIGUSR1, NULL, &now) == 0);
    printf("%d %#x %d\n", now.sa_handler == nothing, now.sa_flags,
           sigismember(&now.sa_mask, SIGUSR2));
    CHECK(raise(SIGUSR1) == 0 && sigaction(SIGUSR1, NULL, &now) == 0);
    printf("%d %#x\n", now.sa_handler == SIG_DFL, now.sa_flags);

    CHECK(signal(SIGABRT, nothing) == SIG_DFL && raise(SIGABRT) == 0);
    CHECK(signal(SIGABRT, SIG_DFL) == nothing);
}

static void print_end(pid_t child) {
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    printf("%#x\n", status);
}

static void dumps_core(void) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){PAGE, PAGE});
        raise(SIGQUIT);
    }
    print_end(child);
}

static int be_first_process(void *unused) {
    (void)unused;
    CHECK(getpid() == 1 && kill(1, SIGTERM) == 0);
    CHECK(signal(SIGTERM, SIG_DFL) == SIG_DFL && kill(1, SIGTERM) == 0);
    pid_t child = fork();
    if (child == 0)
        raise(SIGTERM);
    return status_of(child);
}

static void is_first_process(void) {
    static char stack[256 * KIB];
    print_end(clone(be_first_process, stack + sizeof stack, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD,
                    NULL));
}

static void kill_self(void) {
    long number = SYS_kill, self = getpid();
    __asm__ volatile("syscall" : "+a"(number) : "D"(self), "S"(SIGTERM) : "rcx", "r11");
}

static void has_little_stack(bool is_signal_stack) {
    static ucontext_t context;
    char *low = mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(low + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0 && getpid() > 0);
    stack_t little = {.ss_sp = low + PAGE, .ss_size = 2 * KIB};
    if (is_signal_stack) {
        sigaltstack(&little, NULL);
        kill_self();
    }
    getcontext(&context);
    context.uc_stack = little;
    makecontext(&context, kill_self, 0);
    setcontext(&context);
}

static void *block_everything(void *ready) {
    uint64_t all = ~0UL;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    pthread_barrier_wait(ready);
    for (;;)
        pause();
}

static void has_stuck_thread(void) {
    pthread_barrier_t ready;
    pthread_barrier_init(&ready, NULL, 2);
    start_thread(block_everything, &ready);
    pthread_barrier_wait(&ready);
    raise(SIGTERM);
}

static void wakes_in_sigsuspend(void) {
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_BLOCK, &all, NULL);
    raise(SIGTERM);
    puts("pending");
    fflush(stdout);
    sigsuspend(&none);
}

/* The child shares our memory, so what it does to its signals must not show here. */
static void vforks(void) {
    CHECK(sysv_signal(SIGTERM, nothing) == SIG_DFL);
    pid_t child = vfork();
    if (child == 0) {
        signal(SIGTERM, SIG_DFL); // NOLINT(clang-analyzer-unix.Vfork): as shells do
        kill_self();
    }
    print_end(child);
    CHECK(raise(SIGTERM) == 0);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    const char *way = arguments[1];
    if (is(way, "reads_back"))
        reads_back();
    if (is(way, "core"))
        dumps_core();
    if (is(way, "first_process"))
        is_first_process();
    if (is(way, "small_stack") || is(way, "small_signal_stack"))
        has_little_stack(is(way, "small_signal_stack"));
    if (is(way, "stuck_thread"))
        has_stuck_thread();
    if (is(way, "sigsuspend"))
        wakes_in_sigsuspend();
    if (is(way, "vfork"))
        vforks();
    return 0;
}
