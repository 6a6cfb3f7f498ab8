/* The bug happens while every signal is blocked, in the way named. */
#include "../bug.h"

#include <sys/select.h>
#include <time.h>
#include <ucontext.h>

static sigset_t all;

static void *in_thread(void *unused) {
    use_dangling();
    return NULL;
}

static void in_handler(int number) {
    use_dangling();
}

static void in_timer(union sigval unused) {
    use_dangling();
    _exit(0);
}

static void by_thread_attribute(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_create(&thread, &attributes, in_thread, NULL);
    join(thread);
}

/* The handler runs with the mask that the waiting call put in place. */
static void while_waiting(const char *way) {
    signal(SIGUSR1, in_handler);
    sigprocmask(SIG_BLOCK, &all, NULL);
    raise(SIGUSR1);
    sigdelset(&all, SIGUSR1);
    if (is(way, "sigsuspend")) {
        sigsuspend(&all);
    } else {
        pselect(0, NULL, NULL, NULL, NULL, &all);
    }
}

/* glibc blocks every signal in the threads that it starts for timers. */
static void by_timer_thread(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = in_timer};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    pause();
}

static void by_context(void) {
    static char stack[64 * KIB];
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    coroutine.uc_sigmask = all;
    makecontext(&coroutine, use_dangling, 0);
    swapcontext(&caller, &coroutine);
}

int main(int argc, char **argv) {
    const char *way = argv[1];
    sigfillset(&all);
    allocate_and_free();
    if (is(way, "sigprocmask")) {
        sigprocmask(SIG_SETMASK, &all, NULL);
        use_dangling();
    } else if (is(way, "sigblock")) {
        sigblock(~0);
        use_dangling();
    } else if (is(way, "pthread_sigmask")) {
        pthread_sigmask(SIG_BLOCK, &all, NULL);
        join(start_thread(in_thread, NULL));
    } else if (is(way, "thread-attribute")) {
        by_thread_attribute();
    } else if (is(way, "handler-mask")) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler, .sa_mask = all}, NULL);
        raise(SIGUSR1);
    } else if (is(way, "sigsuspend") || is(way, "pselect")) {
        while_waiting(way);
    } else if (is(way, "timer-thread")) {
        by_timer_thread();
    } else if (is(way, "swapcontext")) {
        by_context();
    } else if (argc == 2) {
        sigprocmask(SIG_SETMASK, &all, NULL);
        execl(argv[0], argv[0], way, "again", NULL);
    } else {
        use_dangling();
    }
    return 0;
}
