/* A site is one address in code that a stack has passed through, with its unwinding rule. Stacks
 * are made of site ids. Safe in a signal handler; a new site takes the runtime lock. */
#pragma once

#include "os/region.h"
#include "trace/frame_rule.h"

typedef uint32_t site_id;

/* Set in the address of a site whose module was unloaded, so that nothing matches it. */
#define SITE_UNLOADED ((uintptr_t)1 << 63)

struct site {
    /* Inside the calling or faulting instruction. */
    uintptr_t address;
    struct frame_rule rule;
    /* The caller that was seen last: usually the next one too, which saves a search. */
    _Atomic site_id last_caller;
    uint16_t module;
    /* In the runtime itself, and left out of stacks. */
    bool hidden;
};

INLINE struct site *site_get(site_id id) {
    return (struct site *)region_table(REGION_SITES) + id;
}

/* Makes site 0, which matches no address. */
bool sites_init(void);

/* 0 if there is no memory for it. */
site_id site_find(uintptr_t address);

enum {
    RECENT_SITES = 2048
};
extern _Atomic site_id recent_sites[RECENT_SITES];

/* site_find, behind a cache that is small enough to stay near the processor. */
INLINE site_id site_at(uintptr_t address) {
    _Atomic site_id *recent = &recent_sites[(address ^ address >> 11) % RECENT_SITES];
    site_id id = atomic_load_explicit(recent, memory_order_acquire);
    if (unlikely(site_get(id)->address != address)) {
        id = site_find(address);
        atomic_store_explicit(recent, id, memory_order_release);
    }
    return id;
}

/* After dlclose: other code may come to these addresses. */
void sites_drop_unloaded(void);
