#include "trace/index.h"

#include "os/check.h"
#include "os/memory.h"
#include "os/region.h"

enum {
    FIRST_SLOTS = 256
};

static size_t table_bytes(size_t slots) {
    return sizeof(struct index_table) + slots * sizeof(struct index_slot);
}

static void put(struct index_table *table, uint32_t hash, uint32_t id) {
    uint32_t at = hash;
    while (table->slots[at & table->mask].id)
        at++;
    table->slots[at & table->mask].hash = hash;
    atomic_store_explicit(&table->slots[at & table->mask].id, id, memory_order_release);
}

/* A thread that is still looking in the old table finds it empty, and asks again with the lock. */
static void discard(const struct index_table *table) {
    uintptr_t start = round_up((uintptr_t)table->slots, PAGE);
    uintptr_t end = round_down((uintptr_t)table + table_bytes(table->mask + 1), PAGE);
    if (start < end)
        memory_discard(start, end - start);
}

static bool grow(struct index *index) {
    static size_t used;
    struct index_table *old = index->table;
    size_t slots = old ? 2 * ((size_t)old->mask + 1) : FIRST_SLOTS;
    if (!region_grow(REGION_INDEXES, used + table_bytes(slots)))
        return false;
    struct index_table *table = (void *)((char *)region_table(REGION_INDEXES) + used);
    used += table_bytes(slots);
    table->mask = slots - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->slots[i].id)
            put(table, old->slots[i].hash, old->slots[i].id);
    index->table = table;
    if (old)
        discard(old);
    return true;
}

bool index_add(struct index *index, uint32_t hash, uint32_t id) {
    ASSERT_LOCKED();
    if ((!index->table || index->count > index->table->mask / 3 * 2) && !grow(index))
        return false;
    put(index->table, hash, id);
    index->count++;
    return true;
}
