#include "heap/sparse/store.h"

#include "heap/sparse/pages.h"
#include "os/memory.h"
#include "os/sys.h"
#include "run/budget.h"

#include <string.h>
#include <sys/resource.h>

#define PLACE_BYTES (2 * STORE_BYTES)

enum {
    /* One place is spare, for renewing. */
    MAX_STORES = TABLE_LIMIT / PLACE_BYTES - 1
};

static struct store stores[MAX_STORES];
static size_t store_count;
static size_t spare_offset = MAX_STORES * PLACE_BYTES;

static bool map_file(uintptr_t address, int sharing, long file) {
    /* After mlockall the kernel would fill an accessible mapping. */
    return sys(SYS_mmap, address, STORE_BYTES, PROT_NONE, sharing | MAP_FIXED | MAP_NORESERVE, file,
               0) >= 0 &&
           (!region_unlock_new || memory_unlock(address, STORE_BYTES)) &&
           memory_protect(address, STORE_BYTES, PROT_READ_WRITE);
}

/* No descriptor stays open: the program may close them all. */
static bool create_at(uintptr_t place) {
    if (region_map(place, PLACE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_NORESERVE) < 0)
        return false;
    long file = sys_memory_file(STORE_BYTES);
    bool created = file >= 0 && map_file(place, MAP_SHARED, file) &&
                   map_file(place + STORE_BYTES, MAP_PRIVATE, file);
    if (file >= 0)
        sys(SYS_close, file);
    if (!created)
        memory_unmap(place, PLACE_BYTES);
    return created;
}

struct store *store_create(void) {
    uintptr_t place = regions[REGION_SPARSE_STORES].base + store_count * PLACE_BYTES;
    stores_notice_forks();
    if (store_count == MAX_STORES || !create_at(place))
        return NULL;
    regions[REGION_SPARSE_STORES].used = TABLE_LIMIT;
    budget_add_mappings(2);
    stores[store_count].bytes = place;
    return &stores[store_count++];
}

/* With MREMAP_DONTUNMAP (Linux 5.13), mremap copies a private mapping. 0 lets the kernel choose. */
static long map_view(uintptr_t bytes, size_t tract, uintptr_t address) {
    return sys(SYS_mremap, bytes + STORE_BYTES + store_shift(tract), TRACT_BYTES, TRACT_BYTES,
               MREMAP_MAYMOVE | MREMAP_DONTUNMAP | (address ? MREMAP_FIXED : 0), address);
}

bool store_map(const struct store *store, size_t tract) {
    return map_view(store->bytes, tract, tract_address(tract)) >= 0;
}

static long thread_faults(void) {
    struct rusage usage = {0};
    sys(SYS_getrusage, RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Any fork, even by a raw system call, makes the next write to a page fault in both processes. */
void stores_notice_forks(void) {
    static _Alignas(PAGE) char witness[PAGE];
    long before = thread_faults();
    *(volatile char *)witness = 1;
    if (thread_faults() != before)
        for (size_t i = 0; i < store_count; i++)
            stores[i].inherited = true;
}

static bool move_tract(size_t tract, uintptr_t bytes) {
    long view = map_view(bytes, tract, 0);
    if (view < 0)
        return false;
    const uint8_t *kinds = pages_of_tract(tract);
    bool copied = true;
    for (size_t page = 0; page < TRACT_PAGES && copied; page++)
        if (kinds[page] == PAGE_OWN)
            copied =
                sys_try_copy((char *)view + page * PAGE, tract_address(tract) + page * PAGE, PAGE);
    if (copied && region_move(view, TRACT_BYTES, tract_address(tract), TRACT_BYTES))
        return true;
    memory_unmap(view, TRACT_BYTES);
    return false;
}

/* If this fails halfway, the tracts have two files with the same contents, and neither changes. */
static void renew(struct store *store) {
    uintptr_t base = regions[REGION_SPARSE_STORES].base, fresh = base + spare_offset;
    if (!create_at(fresh))
        return;
    memory_populate(fresh, STORE_BYTES);
    memcpy((void *)fresh, (const void *)store->bytes, STORE_BYTES);
    for (size_t tract = 0; tract < tract_count() && !store->stuck; tract++)
        if (tract_get(tract)->store == store && !move_tract(tract, fresh))
            store->stuck = true;
    memory_unmap(store->bytes, PLACE_BYTES);
    spare_offset = store->bytes - base;
    store->bytes = fresh;
    store->inherited = store->stuck;
}

void store_own(struct store *store) {
    if (store->inherited && !store->stuck)
        renew(store);
}
