#include "heap/pool_chunk.h"

#include "heap/large/large.h"
#include "os/check.h"

enum {
    /* Pools that share a list only slow each other's pool_chunks_each. */
    LISTS_LOG2 = 16
};

/* A key is 1 more than an alias page's number, or a large object's index with this bit. */
#define LARGE_KEY ((uint32_t)1 << 31)

_Static_assert(ALIASES_LIMIT / PAGE < LARGE_KEY, "every alias has a key");

static uint32_t key_of(uintptr_t address) {
    if (region_holds(REGION_ALIASES, address))
        return (address - ALIASES_BASE) / PAGE + 1;
    return large_at(address) ? (large_at(address) - large_get(0)) | LARGE_KEY : 0;
}

static uintptr_t address_of(uint32_t key) {
    return key & LARGE_KEY ? large_get(key & ~LARGE_KEY)->address : ALIASES_BASE + (key - 1) * PAGE;
}

static enum region_id table_of(uint32_t key) {
    return key & LARGE_KEY ? REGION_LARGE_POOL_CHUNKS : REGION_POOL_CHUNKS;
}

static struct pool_chunk *pool_chunk_at(uint32_t key) {
    return (struct pool_chunk *)region_table(table_of(key)) + (key & ~LARGE_KEY);
}

static uint32_t *list_of(uintptr_t pool) {
    return (uint32_t *)region_table(REGION_POOL_CHUNK_LISTS) +
           (hash_mix(0, pool) >> (64 - LISTS_LOG2));
}

bool pool_chunks_exist(void) {
    return regions[REGION_POOL_CHUNK_LISTS].used != 0;
}

const struct pool_chunk *pool_chunk_of(uintptr_t address, uint64_t serial) {
    uint32_t key = key_of(address);
    const struct pool_chunk *chunk = pool_chunk_at(key);
    return key && region_holds(table_of(key), (uintptr_t)chunk) && chunk->serial == serial ? chunk
                                                                                           : NULL;
}

bool pool_chunk_open(uintptr_t address, struct pool_chunk chunk) {
    ASSERT_LOCKED();
    uint32_t key = key_of(address), *list = list_of(chunk.pool);
    if (!region_grow(REGION_POOL_CHUNK_LISTS, sizeof *list << LISTS_LOG2) ||
        !region_grow(table_of(key), ((key & ~LARGE_KEY) + 1) * sizeof chunk))
        return false;
    chunk.previous = 0;
    chunk.next = *list;
    *pool_chunk_at(key) = chunk;
    if (chunk.next)
        pool_chunk_at(chunk.next)->previous = key;
    *list = key;
    return true;
}

void pool_chunk_close(uintptr_t address) {
    ASSERT_LOCKED();
    const struct pool_chunk *chunk = pool_chunk_at(key_of(address));
    *(chunk->previous ? &pool_chunk_at(chunk->previous)->next : list_of(chunk->pool)) = chunk->next;
    if (chunk->next)
        pool_chunk_at(chunk->next)->previous = chunk->previous;
}

void pool_chunks_each(uintptr_t pool, void (*visit)(uintptr_t address, void *context),
                      void *context) {
    ASSERT_LOCKED();
    for (uint32_t key = pool_chunks_exist() ? *list_of(pool) : 0, next; key; key = next) {
        next = pool_chunk_at(key)->next;
        if (pool_chunk_at(key)->pool == pool)
            visit(address_of(key), context);
    }
}
