/* The whole bug happens on a small stack that came from malloc. */
#include "../testing.h"

#include <ucontext.h>

enum {
    STACK_BYTES = 24 * KIB
};

static void body(void) {
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */
    READ(object + 8);          /* USE */
}

int main(void) {
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = filled(STACK_BYTES, 0x41), .ss_size = STACK_BYTES};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, body, 0);
    return swapcontext(&caller, &coroutine);
}
