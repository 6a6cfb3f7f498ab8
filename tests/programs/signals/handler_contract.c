/* Prints what the program's own fault handlers see, and what it is told about them. */
#include "../testing.h"

#include <setjmp.h>

static sigjmp_buf recovery;
static char *expected_address;
static char alternate_stack[64 * KIB];

static void show_state(const char *when) {
    sigset_t mask;
    struct sigaction action;
    stack_t stack;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigaction(SIGSEGV, NULL, &action);
    sigaltstack(NULL, &stack);
    printf("%s: blocked SEGV %d, USR1 %d, USR2 %d; default %d; flags %#x; stack flags %d\n", when,
           sigismember(&mask, SIGSEGV), sigismember(&mask, SIGUSR1), sigismember(&mask, SIGUSR2),
           action.sa_handler == SIG_DFL, action.sa_flags & (SA_NODEFER | SA_ONSTACK | SA_SIGINFO),
           stack.ss_flags);
}

static void on_fault(int number, siginfo_t *info, void *context) {
    char *here = __builtin_frame_address(0);
    printf("signal %d, code %d, right address %d, on the alternate stack %d\n", number,
           info->si_code, info->si_addr == expected_address,
           here >= alternate_stack && here < alternate_stack + sizeof alternate_stack);
    show_state("in the handler");
    siglongjmp(recovery, 1);
}

static void fault_with(int number, int flags, char *address) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | flags};
    sigaddset(&action.sa_mask, SIGUSR1);
    CHECK(sigaction(number, &action, NULL) == 0);
    expected_address = address;
    if (sigsetjmp(recovery, 1) == 0) {
        READ(address);
    }
    show_state("afterwards");
}

int main(void) {
    show_state("at the start");
    fault_with(SIGSEGV, SA_ONSTACK, opaque(NULL));
    sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack}, NULL);
    fault_with(SIGSEGV, 0, opaque(NULL));
    fault_with(SIGSEGV, SA_NODEFER, opaque(NULL));
    fault_with(SIGSEGV, SA_ONSTACK, opaque(NULL));
    fault_with(SIGSEGV, SA_RESETHAND, opaque(NULL));
    fault_with(SIGBUS, 0, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0));
    return 0;
}
