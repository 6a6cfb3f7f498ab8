#include "os/region.h"

#include "os/check.h"
#include "os/memory.h"
#include "os/sys.h"

#define GROWTH_STEP (64 * KIB)

struct region regions[REGION_COUNT];
bool region_unlock_new;

static size_t random_offset(void) {
    return round_down(sys_random() % (HEAP_LIMIT / 4), 2 * MIB);
}

void regions_init(bool random_bases) {
    regions[REGION_ALIASES].base = ALIASES_BASE;
    for (enum region_id id = REGION_SPANS; id < REGION_SIGNAL_STACKS; id++)
        regions[id].base = SPANS_BASE + (id - REGION_SPANS) * HEAP_LIMIT;
    for (enum region_id id = REGION_SIGNAL_STACKS; id < REGION_COUNT; id++)
        regions[id].base = (uintptr_t)region_table(id);
    regions[REGION_GHOSTS].base = SPANS_BASE + HEAP_LIMIT - GIB;
    regions[REGION_POISON].base = POISON_BASE;
    if (random_bases) {
        regions[REGION_PLAIN].base += random_offset();
        regions[REGION_LARGE].base += random_offset();
    }
}

enum region_id region_of(uintptr_t address) {
    enum region_id id = 0;
    while (id < REGION_COUNT && !region_holds(id, address))
        id++;
    return id;
}

long region_map_file(uintptr_t address, size_t size, int protection, int flags, long file,
                     size_t offset) {
    /* An inaccessible mapping is not filled when it is locked. */
    int first_protection = region_unlock_new ? PROT_NONE : protection;
    flags |= file < 0 ? MAP_ANONYMOUS : 0;
    long result =
        sys(SYS_mmap, address, size, first_protection, flags | MAP_FIXED_NOREPLACE, file, offset);
    if (result == -EPERM) /* a sandbox may allow only the flags that glibc's malloc uses */
        result =
            sys(SYS_mmap, address, size, first_protection, flags & ~MAP_NORESERVE, file, offset);
    if (result < 0)
        return result;
    if ((uintptr_t)result != address) { /* before Linux 4.17 the address is only a hint */
        memory_unmap(result, size);
        return -EEXIST;
    }
    if (first_protection == protection)
        return 0;
    memory_unlock(address, size);
    result = sys(SYS_mprotect, address, size, protection);
    if (result < 0)
        memory_unmap(address, size);
    return result;
}

long region_map(uintptr_t address, size_t size, int protection, int flags) {
    return region_map_file(address, size, protection, flags, -1, 0);
}

bool region_move(uintptr_t from, size_t size, uintptr_t to, size_t new_size) {
    return sys(SYS_mremap, from, size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, to) >= 0;
}

bool region_refill(uintptr_t from, size_t size, uintptr_t to, size_t new_size) {
    if (region_move(from, size, to, new_size))
        return true;
    region_map(to, new_size, PROT_READ_WRITE, MAP_PRIVATE);
    return false;
}

bool region_grow(enum region_id id, size_t bytes) {
    ASSERT_LOCKED();
    struct region *region = &regions[id];
    if (bytes <= region->used)
        return true;
    size_t wanted = round_up(bytes + lesser(bytes / 8, MIB), GROWTH_STEP);
    if (wanted > TABLE_LIMIT || region_map(region->base + region->used, wanted - region->used,
                                           PROT_READ_WRITE, MAP_PRIVATE | MAP_NORESERVE) < 0)
        return false;
    region->used = wanted;
    return true;
}
