/* A fast timer interrupts the allocator, and its handler uses the heap. */
#include "../testing.h"

#include <sys/time.h>

static volatile long *ticks;

static void tick(int number) {
    (*ticks)++;
}

int main(void) {
    ticks = calloc(1, sizeof *ticks);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (size_t size = 1; *ticks < 200; size = size * 7 % 50021) {
        churn(1, size);
    }
    return 0;
}
