/* Which loaded module holds an address. Takes no lock of libc's, and is safe in a signal handler.
 */
#pragma once

#include "base/base.h"

#include <link.h>

struct found_module {
    const struct link_map *link_map;
    /* Where it starts, or the part of it that holds the address. */
    const void *start;
    /* Its .eh_frame_hdr, or 0. */
    uintptr_t unwind_index;
};

bool find_module(uintptr_t address, struct found_module *found);
