/* A loan ties a protected object to the chunk of a custom pool that it stands in for. It outlives
 * the object, as its record does. The caller holds the runtime lock. */
#pragma once

#include "heap/record.h"

struct loan {
    uintptr_t pool, chunk;
    /* The object's: a later object at the same address has another. */
    uint64_t serial;
    uint32_t previous, next;
};

bool loans_exist(void);

/* The loan of the object at `address`, live or freed, or NULL. Needs no lock. */
const struct loan *loan_of(uintptr_t address, uint64_t serial);

/* For an object with a record. False if there is no memory. */
bool loan_open(uintptr_t address, struct loan loan);
void loan_close(uintptr_t address);

/* Visits the pool's open loans with an address in each one's object. `visit` may close the loan. */
void loans_each(uintptr_t pool, void (*visit)(uintptr_t address, void *context), void *context);
