#include "scan/concurrent_mark.h"

#include "os/lock.h"
#include "os/maps.h"
#include "os/memory.h"
#include "os/process.h"
#include "os/region.h"
#include "os/sys.h"
#include "os/write_watch.h"

#include <sys/single_threaded.h>
#include <sys/uio.h>

/* Less than this is read in about 10 ms, and is not worth the faults that watching causes. */
#define WORTHWHILE_BYTES (32 * MIB)
#define SMALLEST_RANGE MIB

enum {
    MAX_RANGES = 1024,
    CHUNK_PAGES = 512,
    COPY_PAGES = 16
};

static struct { uintptr_t start, end; } ranges[MAX_RANGES];
static size_t range_count, touched_bytes;

static long watch = -1;
static bool was_watching;
/* A pid, so that a child forked meanwhile does not wait for a thread that it lacks. */
static long running_in;

static void count_touched(uintptr_t start, uintptr_t end, void *context) {
    *(size_t *)context += end - start;
}

static void consider(const struct mapping *mapping, void *context) {
    (void)context;
    const struct heap *heap = heap_of(mapping->start);
    bool is_watchable = heap ? heap->is_watchable : region_of(mapping->start) == REGION_COUNT;
    if (!mapping->writable || mapping->shared || mapping->has_file || range_count == MAX_RANGES ||
        mapping->end - mapping->start < SMALLEST_RANGE || !is_watchable)
        return;
    size_t touched = 0;
    maps_each_touched(mapping->start, mapping->end, count_touched, &touched);
    if (touched < SMALLEST_RANGE / 2)
        return;
    ranges[range_count].start = mapping->start;
    ranges[range_count++].end = mapping->end;
    touched_bytes += touched;
}

/* Through the kernel, as the program may unmap the pages under us. */
static bool read_pages(uintptr_t start, uintptr_t end, words_visitor *visit) {
    static uintptr_t copy[COPY_PAGES * PAGE / sizeof(uintptr_t)];
    bool complete = true;
    for (; complete && start < end; start += sizeof copy) {
        size_t size = lesser(end - start, sizeof copy);
        struct iovec to = {copy, size}, from = {(void *)start, size};
        complete = sys(SYS_process_vm_readv, sys(SYS_gettid), &to, 1, &from, 1, 0) == (long)size;
        visit(copy, copy + size / sizeof *copy, NULL);
    }
    return complete;
}

/* A page that is not reset here counts as written, so only a reset page that goes unread is harm.
 */
static bool read_chunk(uintptr_t start, size_t pages, words_visitor *visit) {
    unsigned char resident[CHUNK_PAGES] = {0};
    memory_find_resident(start, pages * PAGE, resident);
    for (size_t page = 0; page < pages; page++) {
        uintptr_t first = start + page * PAGE;
        while (page < pages && resident[page] & 1)
            page++;
        uintptr_t end = start + page * PAGE;
        if (first < end && !(write_watch_reset(watch, first, end) && read_pages(first, end, visit)))
            return false;
    }
    return true;
}

static bool read_ranges(words_visitor *visit) {
    for (size_t i = 0; i < range_count; i++) {
        if (write_watch_add(watch, ranges[i].start, ranges[i].end) < 0)
            return false;
        for (uintptr_t at = ranges[i].start; at < ranges[i].end; at += CHUNK_PAGES * PAGE)
            if (!read_chunk(at, lesser((ranges[i].end - at) / PAGE, CHUNK_PAGES), visit))
                return false;
    }
    return true;
}

bool concurrent_mark(words_visitor *visit, size_t last_bytes_read) {
    range_count = touched_bytes = 0;
    watch = -1;
    if (__libc_single_threaded || last_bytes_read < WORTHWHILE_BYTES ||
        !maps_each(consider, NULL) || touched_bytes < WORTHWHILE_BYTES ||
        (watch = write_watch_open()) < 0)
        return false;
    running_in = process.pid;
    runtime_unlock();
    bool complete = read_ranges(visit);
    runtime_lock();
    running_in = 0;
    return complete;
}

bool concurrent_mark_read_pages(void) {
    return was_watching;
}

void concurrent_mark_end(void) {
    was_watching = watch >= 0;
    if (watch >= 0)
        sys(SYS_close, watch);
    watch = -1;
}

bool concurrent_mark_is_running(void) {
    return running_in == process.pid;
}
