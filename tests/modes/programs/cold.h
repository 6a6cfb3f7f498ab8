/* Makes small objects go cold under --mode survive, and tells whether they have. */
#pragma once

#include "../../programs/testing.h"

static inline bool is_cold_entry(uint64_t pagemap_entry) {
    enum {
        FILE_BIT = 61,
        PRESENT_BIT = 63
    };
    return !(pagemap_entry >> PRESENT_BIT) || (pagemap_entry >> FILE_BIT & 1);
}

/* Whether the object has no page of its own. */
static inline bool is_cold(const void *object) {
    uint64_t entry = 0;
    int pagemap = open("/proc/self/pagemap", O_RDONLY);
    CHECK(pread(pagemap, &entry, sizeof entry, (uintptr_t)object / PAGE * sizeof entry) > 0);
    close(pagemap);
    return is_cold_entry(entry);
}

/* Several times the hot set that the tests ask for. */
static inline void crowd(void) {
    churn(600, 24);
}

static inline void chill(const void *object) {
    crowd();
    CHECK(is_cold(object));
}
