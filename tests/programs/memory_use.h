/* What the kernel says that this process uses. */
#pragma once

#include "testing.h"

static inline long proc_field(const char *path, const char *format) {
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    char line[256];
    long value = -1;
    while (value < 0 && fgets(line, sizeof line, file)) {
        sscanf(line, format, &value);
    }
    fclose(file);
    CHECK(value >= 0);
    return value;
}

/* Pss plus page tables: RSS counts an aliased page many times. */
static inline long memory_kib(void) {
    return proc_field("/proc/self/smaps_rollup", "Pss: %ld") +
           proc_field("/proc/self/status", "VmPTE: %ld");
}

static inline long mapping_count(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    long count = 0;
    for (int letter = 0; letter != EOF; letter = getc(maps)) {
        count += letter == '\n';
    }
    fclose(maps);
    return count;
}
