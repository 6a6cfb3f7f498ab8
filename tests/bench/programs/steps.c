/* Counts the instructions of a malloc/free pair by stepping with the trap flag. The kernel's
 * instructions are not counted. */
#include "bench.h"

#include <signal.h>

enum {
    WARM_UP_PAIRS = 20000,
    PAIRS = 512, /* one page table's worth, so that a refill is among them */
    DEEP_STACK = 16,
    TRAP_FLAG = 0x100,
};

static volatile long steps;

static void count_step(int signal_number) {
    steps++;
}

static __attribute__((noinline)) void flip_flags(long flags) {
    __asm__ volatile("pushf; xorq %0, (%%rsp); popf" : : "r"(flags) : "memory", "cc");
}

static __attribute__((noinline)) void make_pairs(long count) {
    for (long i = 0; i < count; i++)
        free(new_object(OBJECT_BYTES));
}

static __attribute__((noinline)) double steps_in_pair(int depth) {
    if (depth > 0)
        return steps_in_pair(depth - 1);
    steps = 0;
    /* One call serves both rounds, or the counted pairs would have stacks that are new. */
    for (volatile int is_counted = 0; is_counted <= 1; is_counted++) {
        flip_flags(is_counted ? TRAP_FLAG : 0);
        make_pairs(is_counted ? PAIRS : WARM_UP_PAIRS);
        flip_flags(is_counted ? TRAP_FLAG : 0);
    }
    return (double)steps / PAIRS;
}

int main(void) {
    signal(SIGTRAP, count_step);
    double shallow = steps_in_pair(0);
    printf("{\"shallow\": %f, \"deep\": %f}\n", shallow, steps_in_pair(DEEP_STACK));
    return 0;
}
