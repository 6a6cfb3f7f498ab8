/* Changes a freed counter, in the way named, with one instruction that both reads and writes. */
#include "../testing.h"

static void subtract(int *count) {
    __asm__ volatile("subl $1, %0" : "+m"(*count));
}

static void add_atomically(int *count) {
    __atomic_fetch_add(count, 1, __ATOMIC_SEQ_CST);
}

static void compare_and_swap(int *count) {
    __sync_bool_compare_and_swap(count, 0, 1);
}

int main(int argc, char **argv) {
    int *counts = malloc(24); /* ALLOC */
    free(opaque(counts));     /* FREE */
    (is(argv[1], "subtract") ? subtract
     : is(argv[1], "add")    ? add_atomically
                             : compare_and_swap)(counts + 2);
    return 0;
}
