/* Prints the rate of the host's time-stamp counter, which the guest's shares.
 *
 * The guest's kernel would calibrate it against an emulated timer, which fails on a busy host. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

enum {
    TRIES = 16,
    INTERVAL_MICROSECONDS = 5000
};

static const double MILLISECONDS_PER_SECOND = 1e3;
static const double NANOSECONDS_PER_MILLISECOND = 1e6;

struct instant {
    uint64_t ticks;
    double milliseconds;
};

/* Of several tries, the one least likely to have been interrupted. */
static struct instant read_both_clocks(void) {
    struct instant best = {0};
    uint64_t shortest = UINT64_MAX;

    for (int i = 0; i < TRIES; i++) {
        struct timespec time;
        uint64_t before = __rdtsc();
        clock_gettime(CLOCK_MONOTONIC, &time);
        uint64_t took = __rdtsc() - before;
        if (took < shortest) {
            shortest = took;
            best.ticks = before + took / 2;
            best.milliseconds = (double)time.tv_sec * MILLISECONDS_PER_SECOND +
                                (double)time.tv_nsec / NANOSECONDS_PER_MILLISECOND;
        }
    }
    return best;
}

int main(void) {
    struct instant start = read_both_clocks();

    usleep(INTERVAL_MICROSECONDS);
    struct instant end = read_both_clocks();
    printf("%.0f\n", (double)(end.ticks - start.ticks) / (end.milliseconds - start.milliseconds));
    return 0;
}
