/* ways WAY main|child bugs|correct: ends itself, or a forked child, in that way. With bugs, that
 * process has first overrun one object and lost ten. The parent prints what `wait` told it. */
#include "../hiding.h"

#include <assert.h>
#include <sched.h>
#include <sys/syscall.h>

static char *volatile overrun, *volatile neighbour;

static NOINLINE void make_bugs(void) {
    overrun = malloc(10);   /* OVERRUN */
    neighbour = malloc(10); /* or libc's next free would notice */
    overrun[10] = 0;
    for (int i = 0; i < 10; i++)
        opaque(malloc(1000)); /* LOST */
}

static long inline_call(long number, long first, long second, long third) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11");
    return number;
}

static void just_return(int number) {
    (void)number;
}

static void raise_again(int number) {
    raise(number);
}

static void restore_and_raise(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void leave(int number) {
    (void)number;
    _exit(0);
}

static void write_to_closed_pipe(void) {
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    write(ends[1], "x", 1);
}

/* Nearly all its time is spent in the allocator. */
static void leave_inside_malloc(void) {
    signal(SIGALRM, leave);
    ualarm(20000, 0);
    for (;;)
        free(opaque(malloc(32)));
}

static void *stop_process(void *unused) {
    kill(getpid(), SIGTERM);
    _exit(3);
    return unused;
}

static void end_by_call(const char *way) {
    char *arguments[] = {"true", NULL};
    if (is(way, "exit"))
        exit(0);
    if (is(way, "_exit"))
        _exit(0);
    if (is(way, "quick_exit"))
        quick_exit(0);
    if (is(way, "pthread_exit"))
        pthread_exit(NULL);
    if (is(way, "exit_group"))
        syscall(SYS_exit_group, 0);
    if (is(way, "exit_thread"))
        syscall(SYS_exit, 0);
    if (is(way, "daemon") && daemon(1, 1) == 0)
        _exit(0);
    if (is(way, "exec"))
        execv("/bin/true", arguments);
    if (is(way, "SYS_execve"))
        syscall(SYS_execve, "/bin/true", arguments, NULL);
    if (is(way, "inline_exit"))
        inline_call(SYS_exit_group, 0, 0, 0);
    if (is(way, "inline_exec"))
        inline_call(SYS_execve, (long)"/bin/true", (long)arguments, 0);
}

static void end_by_signal(const char *way) {
    static const struct {
        const char *name;
        int number;
    } plain[] = {{"term", SIGTERM}, {"int", SIGINT}, {"quit", SIGQUIT}, {"hup", SIGHUP},
                 {"kill", SIGKILL}, {"bus", SIGBUS}, {"sys", SIGSYS},   {"realtime", 40}};
    for (size_t i = 0; i < COUNT(plain); i++)
        if (is(way, plain[i].name))
            kill(getpid(), plain[i].number);
    if (is(way, "segv"))
        READ(NULL);
    if (is(way, "wild"))
        READ(0xdeadbeefdeadbeef);
    if (is(way, "ill"))
        __builtin_trap();
    if (is(way, "pipe"))
        write_to_closed_pipe();
    if (is(way, "handled_abort"))
        signal(SIGABRT, just_return);
    if (is(way, "abort") || is(way, "handled_abort"))
        abort();
    assert(!is(way, "assert"));
    if (is(way, "one_shot") && sysv_signal(SIGTERM, raise_again) != SIG_ERR)
        raise(SIGTERM);
    if (is(way, "raised_again") && signal(SIGTERM, restore_and_raise) != SIG_ERR)
        raise(SIGTERM);
    if (is(way, "from_thread"))
        join(start_thread(stop_process, NULL));
    if (is(way, "in_handler"))
        leave_inside_malloc();
}

static int live_and_end(void *argument) {
    char **arguments = argument;
    if (is(arguments[3], "bugs"))
        make_bugs();
    wipe_traces();
    end_by_call(arguments[1]);
    end_by_signal(arguments[1]);
    CHECK(is(arguments[1], "return") || is(arguments[1], "clone"));
    return 0;
}

int main(int count, char **arguments) {
    static char stack[256 * KIB];
    CHECK(count == 4);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (is(arguments[2], "main"))
        return live_and_end(arguments);
    pid_t child = is(arguments[1], "clone")
                      ? clone(live_and_end, stack + sizeof stack, SIGCHLD, arguments)
                      : fork();
    if (child == 0)
        return live_and_end(arguments);
    printf("%d\n", status_of(child));
    return 0;
}
