/* What holds an object at the last checks, and what does not. Each way loses 100 bytes, once. */
#include "../hiding.h"

#include <semaphore.h>
#include <sys/stat.h>

enum {
    GUARD_INSTALL = 102
};

static sem_t ready;

static NOINLINE void *lose(void *unused) {
    char *volatile frame[1024];
    frame[0] = malloc(100); /* LOST */
    return unused;
}

static void *hold(void *unused) {
    void **volatile held = malloc(24);
    sem_post(&ready);
    while (held)
        pause();
    return unused;
}

static void fork_beside_a_holder(void) {
    sem_init(&ready, 0, 0);
    start_thread(hold, NULL);
    sem_wait(&ready);
    lose(NULL);
    wipe_traces();
    pid_t child = fork();
    if (child == 0)
        exit(0);
    CHECK(status_of(child) == 0);
}

/* glibc 2.42 marks a stack's guard inside the stack's own mapping, where the kernel can. */
static void lose_in_a_guarded_thread(void) {
    pthread_attr_t attributes;
    char *low = NULL;
    size_t size = 0;
    pthread_t thread = start_thread(lose, NULL);
    pthread_getattr_np(thread, &attributes);
    pthread_attr_getstack(&attributes, (void **)&low, &size);
    pthread_attr_destroy(&attributes);
    if (madvise(low - PAGE, PAGE, GUARD_INSTALL) == 0)
        CHECK(mprotect(low - PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    join(thread);
}

static NOINLINE void give_kernel_a_stack(void) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = malloc(64 * KIB), .ss_size = 64 * KIB}, NULL) == 0);
}

static void *keep_signal_stack(void *unused) {
    give_kernel_a_stack();
    wipe_traces();
    sem_post(&ready);
    for (;;)
        pause();
    return unused;
}

static void leave(int number) {
    (void)number;
    _exit(0);
}

/* The only pointer is in a register, which the kernel saves on the handler's stack. */
static void end_on_a_signal_stack(void) {
    sigaction(SIGILL, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    uintptr_t hidden = hide(malloc(24));
    wipe_traces();
    __asm__ volatile("not %0; ud2" : "+a"(hidden));
}

static void fail_to_exec(void) {
    int file = open("not-a-program", O_CREAT | O_WRONLY | O_TRUNC, S_IRWXU);
    CHECK(write(file, "text", 4) == 4 && close(file) == 0);
    CHECK(execl("./not-a-program", "x", NULL) < 0 && errno == ENOEXEC);
    CHECK(execl("./missing", "x", NULL) < 0 && errno == ENOENT);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    const char *way = arguments[1];
    sem_init(&ready, 0, 0);
    if (is(way, "fork"))
        fork_beside_a_holder();
    else if (is(way, "guarded_stack"))
        lose_in_a_guarded_thread();
    else if (is(way, "after_failed_exec"))
        fail_to_exec(), lose(NULL);
    else
        lose(NULL);
    if (is(way, "signal_stack")) {
        give_kernel_a_stack();
        start_thread(keep_signal_stack, NULL);
        sem_wait(&ready);
    }
    wipe_traces();
    if (is(way, "before_failed_exec"))
        fail_to_exec();
    if (is(way, "on_signal_stack"))
        end_on_a_signal_stack();
    exit(0);
}
