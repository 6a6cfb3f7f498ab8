/* Has the kernel note which private pages are written, with userfaultfd's asynchronous write
 * protection (Linux 6.7). The program sees only a minor fault at its first write to each page.
 * maps_skip_unwritten then tells the pages apart. Takes no lock. */
#pragma once

#include "base/base.h"

/* A userfaultfd with these features, or a negative errno. */
long userfaultfd_open(uint64_t features);

/* Returns a descriptor, or a negative number if the kernel does not allow it. Closing it ends the
 * watch. */
long write_watch_open(void);

/* Returns 0 or a negative errno; EBUSY means that the program has a userfaultfd there itself. */
long write_watch_add(long watch, uintptr_t start, uintptr_t end);

/* Marks pages that were added as unwritten. */
bool write_watch_reset(long watch, uintptr_t start, uintptr_t end);
