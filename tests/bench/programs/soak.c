/* soak ALLOCATIONS LIVE SURVIVE_ONE_IN: a long run that measures its own memory after a tenth of
 * its allocations and at the end. Then it reads through a pointer that has dangled all along. */
#include "bench.h"

#include <fcntl.h>

enum {
    /* Memory rises and falls with each scan, so a reading is the peak of several, taken over
     * the last fiftieth of the run before its point, about ten between two scans. */
    STEPS = 10000,
    EARLY_STEP = 1000,
    STEPS_IN_READING = 200,
    SIZES = 8,
    SIZE_STEP = 16,
};

static volatile char *volatile kept;
static void **table, **survivors;
static long live, survive_one_in, allocations;

/* Without stdio, which would allocate. */
static long kilobytes(const char *path, const char *field) {
    char text[PAGE] = "";
    int file = open(path, O_RDONLY);
    require(file >= 0 && read(file, text, sizeof text - 1) > 0 && strstr(text, field), path);
    close(file);
    return number(strstr(text, field) + strlen(field));
}

static long memory(void) {
    return 1024 * (kilobytes("/proc/self/smaps_rollup", "\nPss:") +
                   kilobytes("/proc/self/status", "\nVmPTE:"));
}

static long mappings(void) {
    char text[PAGE];
    long lines = 0;
    int file = open("/proc/self/maps", O_RDONLY);
    for (long count; (count = read(file, text, sizeof text)) > 0;)
        for (long i = 0; i < count; i++)
            lines += text[i] == '\n';
    close(file);
    return lines;
}

static void churn(long count) {
    static uint64_t random = 1;
    for (long i = 0; i < count; i++) {
        void *object = new_object(SIZE_STEP * (1 + next_random(&random) % SIZES));
        if (survive_one_in && allocations % survive_one_in == 0) {
            survivors[allocations / survive_one_in] = object;
        } else {
            void **slot = &table[next_random(&random) % live];
            free(*slot);
            *slot = object;
        }
        allocations++;
    }
}

static long memory_after(long steps, long step_size) {
    long peak = 0;
    for (long left = steps; left > 0; left--) {
        churn(step_size);
        long now = left <= STEPS_IN_READING ? memory() : 0;
        peak = now > peak ? now : peak;
    }
    return peak;
}

static __attribute__((noinline)) void allocate_kept(void) {
    kept = new_object(OBJECT_BYTES);
}

static __attribute__((noinline)) void free_kept(void) {
    free((void *)kept);
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: soak ALLOCATIONS LIVE SURVIVE_ONE_IN");
    long total = number(argv[1]);
    live = number(argv[2]);
    survive_one_in = number(argv[3]);
    allocate_kept();
    free_kept();
    table = new_table(live, OBJECT_BYTES);
    if (survive_one_in)
        survivors = calloc(total / survive_one_in + 1, sizeof *survivors);

    long early = memory_after(EARLY_STEP, total / STEPS);
    long late = memory_after(STEPS - EARLY_STEP, total / STEPS);
    printf("{\"early\": %ld, \"late\": %ld, \"mappings\": %ld}\n", early, late, mappings());
    fflush(stdout);
    (void)*kept; /* NOLINT(clang-analyzer-unix.Malloc): the bug to be found */
    return 0;
}
