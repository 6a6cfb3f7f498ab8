#include "trace/site.h"

#include "os/lock.h"
#include "trace/index.h"
#include "trace/module.h"
#include "trace/stack_cache.h"

static struct index by_address;
static site_id site_count;
_Atomic site_id recent_sites[RECENT_SITES];

static bool has_address(site_id id, const void *address) {
    return site_get(id)->address == (uintptr_t)address;
}

bool sites_init(void) {
    if (!region_grow(REGION_SITES, sizeof(struct site)))
        return false;
    site_get(site_count++)->address = SITE_UNLOADED;
    return true;
}

static site_id add(uintptr_t address, uint32_t hash) {
    if (!region_grow(REGION_SITES, (site_count + 1) * sizeof(struct site)))
        return 0;
    struct site *site = site_get(site_count);
    site->address = address;
    struct unwind_tables tables = module_unwind_tables(address);
    site->rule = frame_rule_at(&tables, address);
    site->hidden = module_is_runtime(address);
    site->module = site->hidden ? NO_MODULE : module_of(address);
    return index_add(&by_address, hash, site_count) ? site_count++ : 0;
}

static SLOW_PATH site_id find_or_add(uintptr_t address, uint32_t hash) {
    runtime_lock();
    site_id id = index_find(&by_address, hash, has_address, (void *)address);
    if (!id)
        id = add(address, hash);
    runtime_unlock();
    return id;
}

site_id site_find(uintptr_t address) {
    uint32_t hash = hash_mix(0, address) >> 32;
    site_id id = index_find(&by_address, hash, has_address, (void *)address);
    return likely(id) ? id : find_or_add(address, hash);
}

void sites_drop_unloaded(void) {
    runtime_lock();
    if (modules_find_unloaded()) {
        for (site_id id = 1; id < site_count; id++)
            if (site_get(id)->module && module_get(site_get(id)->module)->unloaded)
                site_get(id)->address |= SITE_UNLOADED;
        stack_cache_drop_unloaded();
    }
    runtime_unlock();
}
