/* Named operations on whole pages. They are system calls alone: no lock, safe in a signal handler.
 *
 * Any of them can fail, as the program may have locked the pages or used up its mappings. A caller
 * that drops the result only loses memory or time by a failure. */
#pragma once

#include "os/sys.h"

/* Zeroed private pages wherever the kernel likes, or NULL. */
INLINE void *memory_map(size_t size) {
    long address = sys(SYS_mmap, NULL, size, PROT_READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return address < 0 ? NULL : (void *)address;
}

/* Fails only if it has to split a mapping. */
INLINE bool memory_unmap(uintptr_t start, size_t size) {
    return sys(SYS_munmap, start, size) == 0;
}

INLINE bool memory_protect(uintptr_t start, size_t size, int protection) {
    return sys(SYS_mprotect, start, size, protection) == 0;
}

/* Gives private pages back to the kernel; they then read as zeros, or as their file. */
INLINE bool memory_discard(uintptr_t start, size_t size) {
    return sys(SYS_madvise, start, size, MADV_DONTNEED) == 0;
}

/* Saves a fault for each page that is about to be written. */
INLINE void memory_populate(uintptr_t start, size_t size) {
    sys(SYS_madvise, start, size, MADV_POPULATE_WRITE);
}

/* A forked child gets nothing at these addresses. */
INLINE bool memory_keep_from_children(uintptr_t start, size_t size) {
    return sys(SYS_madvise, start, size, MADV_DONTFORK) == 0;
}

INLINE bool memory_unlock(uintptr_t start, size_t size) {
    return sys(SYS_munlock, start, size) == 0;
}

/* Sets bit 0 of a byte for each page that is in memory. A failure leaves `resident` as it was. */
INLINE bool memory_find_resident(uintptr_t start, size_t size, unsigned char *resident) {
    return sys(SYS_mincore, start, size, resident) == 0;
}
