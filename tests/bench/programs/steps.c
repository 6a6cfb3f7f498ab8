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

static __attribute__((noinline)) void flip_trap_flag(void) {
    __asm__ volatile("pushf; xorq %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory", "cc");
}

static __attribute__((noinline)) void make_pairs(long count) {
    for (long i = 0; i < count; i++)
        free(new_object(OBJECT_BYTES));
}

static __attribute__((noinline)) double steps_in_pair(int depth) {
    if (depth > 0)
        return steps_in_pair(depth - 1);
    make_pairs(WARM_UP_PAIRS);
    steps = 0;
    flip_trap_flag();
    make_pairs(PAIRS);
    flip_trap_flag();
    return (double)steps / PAIRS;
}

int main(void) {
    signal(SIGTRAP, count_step);
    double shallow = steps_in_pair(0);
    printf("{\"shallow\": %f, \"deep\": %f}\n", shallow, steps_in_pair(DEEP_STACK));
    return 0;
}
