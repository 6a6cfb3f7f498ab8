/* Forks in a thread whose stack, and so its thread-local storage, came from malloc. Then uses that
 * stack after freeing it. */
#include "check_fork.h"

static __thread volatile int own = 1;
static char *guard;

static void *body(void *unused) {
    check_fork();
    own = 2;
    pid_t child = fork();
    CHECK(own == 2 && !is_readable(guard));
    if (child == 0) {
        clockid_t clock = 0;
        struct timespec now;
        /* This needs the thread id that the kernel wrote for the child. */
        CHECK(pthread_getcpuclockid(pthread_self(), &clock) == 0);
        CHECK(clock_gettime(clock, &now) == 0);
        own = 3;
        check_fork();
        _exit(own);
    }
    CHECK(status_of(child) == 3 && own == 2);
    return NULL;
}

int main(int argc, char **argv) {
    const size_t size = 48 * KIB;
    char *stack = is(argv[1], "aligned") ? valloc(size) : malloc(size); /* ALLOC */
    guard = stack + PAGE - (uintptr_t)stack % PAGE;
    CHECK(mprotect(guard, PAGE, PROT_NONE) == 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, stack, size) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, body, NULL) == 0);
    join(thread);
    CHECK(mprotect(guard, PAGE, PROT_READ | PROT_WRITE) == 0);
    free(opaque(stack));    /* FREE */
    READ(stack + size / 2); /* USE */
    return 0;
}
