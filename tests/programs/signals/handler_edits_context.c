/* The handler steps over a null access by editing the registers, as a JIT compiler does. */
#include "../testing.h"

#include <ucontext.h>

enum {
    LOAD_BYTES = 3
};

static void step_over(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RIP] += LOAD_BYTES;
    registers[REG_RAX] = 42;
}

int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = step_over, .sa_flags = SA_SIGINFO}, 0);
    for (int i = 0; i < 100; i++) {
        long value = 0;
        __asm__ volatile("mov (%%rax), %%rax" : "+a"(value));
        CHECK(value == 42);
    }
    return 0;
}
