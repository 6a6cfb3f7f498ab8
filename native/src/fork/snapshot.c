#include "fork/snapshot.h"

#include "heap/span.h"
#include "os/sys.h"

#include <string.h>

static size_t heap_bytes(void) {
    return span_count * WINDOW_BYTES;
}

/* After mlockall, each new mapping must fit in `ulimit -l` until we have unlocked it. */
static size_t piece_bytes(void) {
    return region_unlock_new ? WINDOW_BYTES : heap_bytes();
}

static void copy_span(size_t index, char *to) {
    uint64_t used[WINDOW_WORDS] = {0};
    for (size_t page = 0; page < WINDOW_PAGES; page++) {
        size_t end = (page + 1) * PAGE_GRANULES;
        if (bits_find(span_bits(index), page * PAGE_GRANULES, end, true) < end)
            bits_set(used, page);
    }
    if (bits_count(used, WINDOW_WORDS) > WINDOW_PAGES / 2)
        span_collapse((uintptr_t)to);
    for (struct run run = {0}; bits_next_run(used, WINDOW_PAGES, &run);) {
        size_t offset = run.start * PAGE, size = (run.end - run.start) * PAGE;
        sys(SYS_madvise, to + offset, size, MADV_POPULATE_WRITE);
        memcpy(to + offset, (const char *)span_address(index) + offset, size);
    }
}

uintptr_t snapshot_take(void) {
    uintptr_t copy = SPANS_BASE + HEAP_LIMIT / 2;
    for (size_t at = 0; at < heap_bytes(); at += piece_bytes()) {
        if (region_map(copy + at, piece_bytes(), PROT_READ_WRITE, MAP_SHARED | MAP_NORESERVE) < 0) {
            sys(SYS_munmap, copy, at);
            return 0;
        }
    }
    for (size_t index = 0; index < span_count; index++)
        copy_span(index, (char *)copy + index * WINDOW_BYTES);
    return copy;
}

void snapshot_drop(uintptr_t copy) {
    sys(SYS_munmap, copy, heap_bytes());
}

bool snapshot_adopt(uintptr_t copy) {
    for (size_t at = 0; at < heap_bytes(); at += piece_bytes())
        if (sys(SYS_mremap, copy + at, piece_bytes(), piece_bytes(), MREMAP_MAYMOVE | MREMAP_FIXED,
                SPANS_BASE + at) < 0)
            return false;
    return sys(SYS_madvise, SPANS_BASE, heap_bytes(), MADV_DONTFORK) == 0;
}
