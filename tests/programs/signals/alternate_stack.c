/* The program survives a stack overflow on its own small alternate stack, as Rust does. */
#include "../bug.h"

#include <setjmp.h>
#include <sys/auxv.h>

static sigjmp_buf recovery;

static void recover(int number) {
    siglongjmp(recovery, 1);
}

static void in_handler(int number) {
    use_dangling();
}

static int recurse(int depth) {
    char frame[1000];
    return recurse(depth + 1) + READ(opaque(frame));
}

/* A guard page below it shows any use of more than the program provided. */
static void install_small_stack(void) {
    size_t size = getauxval(AT_MINSIGSTKSZ) + 2 * PAGE;
    char *base =
        mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(base, PAGE, PROT_NONE);
    CHECK(sigaltstack(&(stack_t){.ss_sp = base + PAGE, .ss_size = size}, NULL) == 0);
}

int main(int argc, char **argv) {
    allocate_and_free();
    if (is(argv[1], "small")) {
        install_small_stack();
    } else {
        sigaltstack(&(stack_t){.ss_sp = malloc(30 * KIB), .ss_size = 30 * KIB}, NULL);
    }
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_ONSTACK}, NULL);
    if (sigsetjmp(recovery, 1) == 0) {
        recurse(0);
    }
    if (is(argv[1], "in-handler")) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK},
                  0);
        raise(SIGUSR1);
    } else if (is(argv[1], "in-child")) {
        pid_t child = fork();
        if (child != 0) {
            return status_of(child);
        }
    }
    use_dangling();
    return 0;
}
