/* Allocates small objects, then rewrites them all without a call to the allocator. Prints how many
 * KiB its memory grew by at most, in each phase. */
#include "../../programs/testing.h"

enum {
    SIZE = 32,
    SAMPLES = 40
};

/* Without stdio, which allocates. */
static long quiet_field(const char *path, const char *name) {
    char text[4096] = {0};
    int file = open(path, O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    return strtol(strstr(text, name) + strlen(name), NULL, 10);
}

static long quiet_kib(void) {
    return quiet_field("/proc/self/smaps_rollup", "Pss:") +
           quiet_field("/proc/self/status", "VmPTE:");
}

int main(int count, char **arguments) {
    size_t objects = strtoul(arguments[count - 1], NULL, 10);
    char **all = calloc(objects, sizeof *all);
    long before = quiet_kib();
    for (int phase = 0; phase < 2; phase++) {
        long most = 0;
        for (size_t i = 0; i < objects; i++) {
            all[i] = phase ? all[i] : calloc(1, SIZE);
            CHECK(all[i][0]++ == phase);
            long grown = i % (objects / SAMPLES + 1) ? 0 : quiet_kib() - before;
            most = grown > most ? grown : most;
        }
        printf("%ld\n", most);
    }
    /* Natively it is too quick for the benchmark to see its peak. */
    usleep(100 * 1000);
    return 0;
}
