/* costs [ring0]: what the operations behind an alias cost beside an ordinary instruction, in ns.
 * Only ring 0 can time invlpg. */
#include "bench.h"

#include <sys/syscall.h>

enum {
    ARCH_KML_ENABLE = 0x4b01,
    SPAN_PAGES = 16, /* few enough for the data to stay in the caches */
    SPAN_BYTES = SPAN_PAGES * PAGE,
    VIEWS = 1024,
    PAGES = VIEWS * SPAN_PAGES,
    LINE = 64,
    LOOPS = 2000000,
    INSTRUCTIONS_IN_LOOP = 6,
    TRIALS = 7,
};

static char *span, *views[VIEWS];

static double now(void) {
    return nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

static double instruction(void) {
    long left = LOOPS, sum = 0, cell = 0;
    double start = now();
    __asm__ volatile("1: add %2, %1; xor %0, %1; shl %1; mov %1, %2; dec %0; jnz 1b"
                     : "+r"(left), "+r"(sum), "+m"(cell)
                     :
                     : "cc");
    return (now() - start) / LOOPS / INSTRUCTIONS_IN_LOOP;
}

/* Each address depends on the last load, so that the processor cannot overlap the misses. */
static double read_pages(long distinct_views) {
    long zero = 0;
    double start = now();
    for (long view = 0; view < VIEWS; view++) {
        const volatile unsigned char *base = (unsigned char *)views[view % distinct_views];
        for (long page = 0; page < SPAN_PAGES; page++)
            zero = base[page * (PAGE + LINE) + zero];
    }
    return (now() - start) / PAGES;
}

static double tlb_miss(void) {
    for (long view = 0; view < VIEWS; view++)
        views[view] = new_view(span, SPAN_BYTES);
    double cold = read_pages(VIEWS);
    double warm = read_pages(1);
    for (long view = 0; view < VIEWS; view++)
        munmap(views[view], SPAN_BYTES);
    return cold - warm;
}

static double invlpg(void) {
    double start = now();
    for (long page = 0; page < PAGES; page++)
        __asm__ volatile("invlpg (%0)" : : "r"(span + page % SPAN_PAGES * PAGE) : "memory");
    return (now() - start) / PAGES;
}

static int compare(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double median(double (*measure)(void)) {
    double trials[TRIALS];
    for (int i = 0; i < TRIALS; i++)
        trials[i] = measure();
    qsort(trials, TRIALS, sizeof *trials, compare);
    return trials[TRIALS / 2];
}

int main(int argc, char **argv) {
    span = new_span(SPAN_BYTES);
    printf("{\"instruction\": %f, \"tlb_miss\": %f", median(instruction), median(tlb_miss));
    if (argc > 1) {
        require(syscall(SYS_arch_prctl, ARCH_KML_ENABLE, 0) == 0, "entering ring 0");
        printf(", \"invlpg\": %f", median(invlpg));
    }
    puts("}");
    return 0;
}
