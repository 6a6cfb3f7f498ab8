/* What Memcheck says of a process's heap at its end, for dangzero-valgrind. Without
 * options.loss_records, only heap_summary_add does anything. */
#pragma once

#include "scan/leaks.h"

/* Once the mode is chosen: counts what it allocates from now on. */
void heap_summary_start(void);

/* Has libc and libstdc++ free what they keep for good, as Valgrind does. This flushes the streams
 * and leaves libc unfit for much, so it is for the very end of exit(), and does nothing while
 * another thread runs. */
void heap_summary_release_libraries(void);

/* Counts a leak, and reports it if its kind is wanted. The caller holds the runtime lock. */
void heap_summary_add(const struct leak *leak);

/* Writes the `heap` event, after the last leak. */
void heap_summary_write(void);
