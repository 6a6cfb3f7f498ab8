#include "heap/spare.h"

#include "os/region.h"
#include "os/sys.h"

/* The page before an object starts with this. */
struct header {
    uintptr_t object;
    size_t size;
};

static const struct header *header_of(uintptr_t address) {
    return (const struct header *)(address - PAGE);
}

void *spare_allocate(size_t size, size_t alignment) {
    struct region *region = &regions[REGION_SPARE];
    if (size > GIB || alignment > GIB || region->used > HEAP_LIMIT / 2)
        return NULL;
    alignment = greater(alignment, PAGE);
    size_t mapped = PAGE + round_up(size + 1, PAGE);
    size_t offset = __atomic_fetch_add(&region->used, mapped + alignment, __ATOMIC_RELAXED);
    uintptr_t object = round_up(region->base + offset + PAGE, alignment);
    if (region_map(object - PAGE, mapped, PROT_READ_WRITE, MAP_PRIVATE) < 0)
        return NULL;
    *(struct header *)header_of(object) = (struct header){~object, size};
    return (void *)object;
}

/* The address is stored inverted, so that the header is no pointer to the object. */
bool spare_owns(uintptr_t address) {
    return region_holds(REGION_SPARE, address) && address % PAGE == 0 &&
           sys_readable(address - PAGE) && header_of(address)->object == ~address;
}

size_t spare_size(uintptr_t address) {
    return header_of(address)->size;
}

void spare_release(uintptr_t address) {
    sys(SYS_munmap, address - PAGE, PAGE + round_up(spare_size(address) + 1, PAGE));
}
