#include "heap/aliased/snapshot.h"

#include "heap/aliased/span.h"
#include "os/check.h"
#include "os/memory.h"
#include "os/sys.h"

#include <string.h>

static size_t heap_bytes(void) {
    return span_count * VIEW_BYTES;
}

/* After mlockall, each new mapping must fit in `ulimit -l` until we have unlocked it. */
static size_t piece_bytes(void) {
    return region_unlock_new ? VIEW_BYTES : heap_bytes();
}

static void copy_span(size_t index, uintptr_t copy, long file) {
    uint64_t used[VIEW_WORDS];
    span_used_pages(index, used);
    if (bits_count(used, VIEW_WORDS) > VIEW_PAGES / 2)
        span_collapse(copy + index * VIEW_BYTES);
    for (struct run run = {0}; bits_next_run(used, VIEW_PAGES, &run);) {
        size_t offset = index * VIEW_BYTES + run.start * PAGE;
        size_t size = (run.end - run.start) * PAGE;
        if (file >= 0 && sys(SYS_pwrite64, file, SPANS_BASE + offset, size, offset) == (long)size)
            continue;
        memory_populate(copy + offset, size);
        memcpy((void *)(copy + offset), (const void *)(SPANS_BASE + offset), size);
    }
}

static bool map_copy(uintptr_t copy, long file) {
    for (size_t at = 0; at < heap_bytes(); at += piece_bytes()) {
        if (region_map_file(copy + at, piece_bytes(), PROT_READ_WRITE, MAP_SHARED | MAP_NORESERVE,
                            file, at) < 0) {
            memory_unmap(copy, at);
            return false;
        }
    }
    return true;
}

uintptr_t snapshot_take(bool is_alone) {
    ASSERT_LOCKED();
    uintptr_t copy = SPANS_BASE + HEAP_LIMIT / 2;
    /* Writing to a file takes half the time of faulting anonymous memory in. */
    long file = is_alone ? sys_memory_file(heap_bytes()) : -EBUSY;
    bool in_file = file >= 0 && map_copy(copy, file), mapped = in_file || map_copy(copy, -1);
    for (size_t index = 0; mapped && index < span_count; index++)
        copy_span(index, copy, in_file ? file : -1);
    if (file >= 0)
        sys(SYS_close, file);
    return mapped ? copy : 0;
}

void snapshot_drop(uintptr_t copy) {
    memory_unmap(copy, heap_bytes());
}

bool snapshot_adopt(uintptr_t copy) {
    ASSERT_LOCKED();
    for (size_t at = 0; at < heap_bytes(); at += piece_bytes())
        if (!region_move(copy + at, piece_bytes(), SPANS_BASE + at, piece_bytes()))
            return false;
    return memory_keep_from_children(SPANS_BASE, heap_bytes());
}
