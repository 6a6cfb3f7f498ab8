/* The process's mappings, from /proc. The caller holds the runtime lock. */
#pragma once

#include "base/base.h"

struct mapping {
    uintptr_t start, end;
    bool readable, writable, executable, shared;
    uint64_t file_offset;
    bool has_file;
    /* A path, a tag such as "[stack]", or ""; valid during the visit. */
    const char *name;
};

/* Visits each mapping in order of address. False if the list could not be read whole. */
bool maps_each(void (*visit)(const struct mapping *mapping, void *context), void *context);

/* While set, maps_each_touched leaves out the pages that a write watch shows as unwritten. */
extern bool maps_skip_unwritten;

/* Visits the parts of the private range [start, end) that may hold something other than zeros
 * or a file's own bytes, so that a huge reservation costs nothing to read. */
void maps_each_touched(uintptr_t start, uintptr_t end,
                       void (*visit)(uintptr_t start, uintptr_t end, void *context), void *context);
