/* A growing hash table of 32-bit ids. Looking takes no lock; adding needs the runtime lock. */
#pragma once

#include "base/base.h"

struct index_slot {
    uint32_t hash;
    _Atomic uint32_t id; /* 0 in an empty slot */
};

struct index_table {
    uint32_t mask;
    struct index_slot slots[];
};

struct index {
    struct index_table *_Atomic table;
    uint32_t count;
};

/* The id under `hash` that `matches` accepts, or 0. */
INLINE uint32_t index_find(const struct index *index, uint32_t hash,
                           bool (*matches)(uint32_t id, const void *key), const void *key) {
    const struct index_table *table = atomic_load_explicit(&index->table, memory_order_acquire);
    if (unlikely(!table))
        return 0;
    for (uint32_t at = hash;; at++) {
        const struct index_slot *slot = &table->slots[at & table->mask];
        uint32_t id = atomic_load_explicit(&slot->id, memory_order_acquire);
        if (!id || (slot->hash == hash && matches(id, key)))
            return id;
    }
}

bool index_add(struct index *index, uint32_t hash, uint32_t id);
