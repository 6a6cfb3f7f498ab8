#include "heap/large/large_cache.h"

#include "os/lock.h"
#include "os/memory.h"
#include "os/region.h"

#include <string.h>

/* Below this, the system calls cost more than the faults that they save. */
#define MIN_BYTES (64 * KIB)
#define SHELF_BYTES (32 * MIB)

enum {
    SHELVES = 8,
    CHUNK_PAGES = 512,
    /* Pages that came from the cache with no more than this in use were not worth moving. So many
     * objects of that size then pass it by. */
    SPARSE_PAGES = 4,
    PASSES = 31,
    SIZE_SLOTS = 61,
};

static size_t shelved[SHELVES], total;
/* glibc unmaps an object that is larger than any freed before, or than 32 MiB, and keeps twice
 * this much of the others. A program can count on the same here. */
static size_t largest_freed;

static _Atomic uint8_t passes_left[SIZE_SLOTS];

static _Atomic uint8_t *passes_for(size_t size) {
    return &passes_left[size / PAGE % SIZE_SLOTS];
}

static uintptr_t shelf_address(size_t shelf) {
    return regions[REGION_LARGE_CACHE].base + shelf * SHELF_BYTES;
}

static size_t empty_shelf(void) {
    size_t shelf = 0;
    while (shelf < SHELVES && shelved[shelf])
        shelf++;
    return shelf;
}

bool large_cache_put(uintptr_t start, size_t size) {
    if (size < MIN_BYTES || size > SHELF_BYTES)
        return false;
    runtime_lock();
    size_t shelf = empty_shelf();
    bool is_sparse = *passes_for(size) != 0;
    *passes_for(size) -= is_sparse;
    bool kept = !is_sparse && size <= largest_freed && total + size <= 2 * largest_freed &&
                shelf < SHELVES && region_move(start, size, shelf_address(shelf), size);
    if (kept) {
        regions[REGION_LARGE_CACHE].used = SHELVES * SHELF_BYTES;
        shelved[shelf] = size;
        total += size;
    }
    largest_freed = greater(largest_freed, size);
    runtime_unlock();
    return kept;
}

/* The smallest that is enough, or else the largest. */
static size_t best_shelf(size_t size) {
    size_t best = 0;
    for (size_t shelf = 1; shelf < SHELVES; shelf++)
        if (shelved[best] < size ? shelved[shelf] > shelved[best]
                                 : shelved[shelf] >= size && shelved[shelf] < shelved[best])
            best = shelf;
    return best;
}

/* Returns how many bytes at `start` came from the cache. */
static size_t unshelve(uintptr_t start, size_t size) {
    size_t shelf = best_shelf(size), taken = lesser(shelved[shelf], size);
    size_t left = shelved[shelf] - taken;
    if (!taken || !region_refill(shelf_address(shelf) + left, taken, start, size))
        return 0;
    if (left && left < MIN_BYTES && memory_unmap(shelf_address(shelf), left))
        left = 0;
    total -= shelved[shelf] - left;
    shelved[shelf] = left;
    return taken;
}

/* A page that the last owner left blank is given up, so an object that is used sparsely costs no
 * more than its use. One that is not resident may be in swap. Returns those that were used. */
static size_t zero_chunk(char *start, size_t pages) {
    unsigned char resident[CHUNK_PAGES] = {0};
    memory_find_resident((uintptr_t)start, pages * PAGE, resident);
    size_t used = 0;
    char *gap = start, *end = start + pages * PAGE;
    for (char *page = start; page <= end; page += PAGE) {
        if (page < end && (!(resident[(page - start) / PAGE] & 1) || page_is_blank(page)))
            continue;
        if (gap < page && !memory_discard((uintptr_t)gap, page - gap))
            memset(gap, 0, page - gap);
        if (page < end)
            memset(page, 0, PAGE);
        used += page < end;
        gap = page + PAGE;
    }
    return used;
}

bool large_cache_take(uintptr_t start, size_t size) {
    if (size < MIN_BYTES)
        return false;
    runtime_lock();
    size_t pages = unshelve(start, size) / PAGE;
    runtime_unlock();
    size_t used = 0;
    for (size_t page = 0; page < pages; page += CHUNK_PAGES)
        used += zero_chunk((char *)start + page * PAGE, lesser(pages - page, CHUNK_PAGES));
    if (pages && used <= SPARSE_PAGES)
        *passes_for(size) = PASSES;
    return pages != 0;
}
