/* Ties a protected object to the chunk of a custom pool that it stands in for. The tie outlives
 * the object, as its record does. The caller holds the runtime lock. */
#pragma once

#include "heap/record.h"

struct pool_chunk {
    uintptr_t pool, address;
    /* The object's: a later object at the same address has another. */
    uint64_t serial;
    uint32_t previous, next;
};

bool pool_chunks_exist(void);

/* The chunk of the object at `address`, live or freed, or NULL. Needs no lock. */
const struct pool_chunk *pool_chunk_of(uintptr_t address, uint64_t serial);

/* For an object with a record. False if there is no memory. */
bool pool_chunk_open(uintptr_t address, struct pool_chunk chunk);
void pool_chunk_close(uintptr_t address);

/* Visits the pool's chunks that are out, with an address in each one's object. `visit` may close
 * it. */
void pool_chunks_each(uintptr_t pool, void (*visit)(uintptr_t address, void *context),
                      void *context);
