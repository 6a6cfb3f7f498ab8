#include "heap/canary.h"

#include "os/sys.h"

#include <string.h>

granule_value canary_pattern;

void canary_init(void) {
    /* Text, a terminating NUL, small numbers and -1 are the usual overruns; none may match. */
    enum {
        LOWEST = 0x80,
        CHOICES = 0xff - LOWEST
    };
    uint8_t bytes[GRANULE];
    memcpy(bytes, (uint64_t[]){sys_random(), sys_random()}, GRANULE);
    for (size_t i = 0; i < GRANULE; i++)
        bytes[i] = LOWEST + bytes[i] % CHOICES;
    memcpy(&canary_pattern, bytes, GRANULE);
}

void canary_repair(uintptr_t object, size_t size) {
    size_t skipped = size % GRANULE;
    memcpy((char *)object + size, (const char *)&canary_pattern + skipped, GRANULE - skipped);
}

bool canary_resembles(uintptr_t word) {
    const size_t reach = 64 * KIB;
    uintptr_t words[GRANULE / sizeof word];
    memcpy(words, &canary_pattern, GRANULE);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i] && word - words[i] + reach < 2 * reach)
            return true;
    return false;
}
