/* Forks on small and large stacks that came from malloc. */
#include "check_fork.h"

#include <ucontext.h>

static void fork_on_stack_of(size_t size) {
    ucontext_t *contexts = calloc(2, sizeof *contexts);
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = malloc(size), .ss_size = size};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], check_fork, 0);
    CHECK(swapcontext(&contexts[0], &contexts[1]) == 0);
    free(contexts[1].uc_stack.ss_sp);
    free(contexts);
}

int main(void) {
    fork_on_stack_of(16 * KIB);
    fork_on_stack_of(30 * KIB);
    fork_on_stack_of(256 * KIB);
    return 0;
}
