#include "heap/loan.h"

#include "heap/large.h"

enum {
    /* Pools that share a list only slow each other's loans_each. */
    LISTS_LOG2 = 16
};

/* A key is 1 more than an alias page's number, or a large object's index with this bit. */
#define LARGE_KEY ((uint32_t)1 << 31)

static uint32_t key_of(uintptr_t address) {
    if (region_holds(REGION_ALIASES, address))
        return (address - ALIASES_BASE) / PAGE + 1;
    return large_at(address) ? (large_at(address) - large_get(0)) | LARGE_KEY : 0;
}

static uintptr_t address_of(uint32_t key) {
    return key & LARGE_KEY ? large_get(key & ~LARGE_KEY)->address : ALIASES_BASE + (key - 1) * PAGE;
}

static enum region_id table_of(uint32_t key) {
    return key & LARGE_KEY ? REGION_LARGE_LOANS : REGION_LOANS;
}

static struct loan *loan_at(uint32_t key) {
    return (struct loan *)region_table(table_of(key)) + (key & ~LARGE_KEY);
}

static uint32_t *list_of(uintptr_t pool) {
    return (uint32_t *)region_table(REGION_LOAN_LISTS) + (hash_mix(0, pool) >> (64 - LISTS_LOG2));
}

bool loans_exist(void) {
    return regions[REGION_LOAN_LISTS].used != 0;
}

const struct loan *loan_of(uintptr_t address, uint64_t serial) {
    uint32_t key = key_of(address);
    const struct loan *loan = loan_at(key);
    return key && region_holds(table_of(key), (uintptr_t)loan) && loan->serial == serial ? loan
                                                                                         : NULL;
}

bool loan_open(uintptr_t address, struct loan loan) {
    uint32_t key = key_of(address), *list = list_of(loan.pool);
    if (!region_grow(REGION_LOAN_LISTS, sizeof *list << LISTS_LOG2) ||
        !region_grow(table_of(key), ((key & ~LARGE_KEY) + 1) * sizeof loan))
        return false;
    loan.previous = 0;
    loan.next = *list;
    *loan_at(key) = loan;
    if (loan.next)
        loan_at(loan.next)->previous = key;
    *list = key;
    return true;
}

void loan_close(uintptr_t address) {
    const struct loan *loan = loan_at(key_of(address));
    *(loan->previous ? &loan_at(loan->previous)->next : list_of(loan->pool)) = loan->next;
    if (loan->next)
        loan_at(loan->next)->previous = loan->previous;
}

void loans_each(uintptr_t pool, void (*visit)(uintptr_t address, void *context), void *context) {
    for (uint32_t key = loans_exist() ? *list_of(pool) : 0, next; key; key = next) {
        next = loan_at(key)->next;
        if (loan_at(key)->pool == pool)
            visit(address_of(key), context);
    }
}
