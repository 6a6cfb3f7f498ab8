#include "heap/sparse/pages.h"

#include "heap/sparse/store.h"
#include "os/sys.h"

#include <fcntl.h>
#include <string.h>

#define ENTRY_PRESENT ((uint64_t)1 << 63)
#define ENTRY_SWAPPED ((uint64_t)1 << 62)
#define ENTRY_FILE ((uint64_t)1 << 61)

static long pagemap = -1;
static uint8_t kinds[TRACT_PAGES];

bool pages_open(void) {
    pagemap = sys(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    return pagemap >= 0;
}

void pages_close(void) {
    if (pagemap >= 0)
        sys(SYS_close, pagemap);
    pagemap = -1;
}

static bool ask_kernel(uintptr_t start) {
    static uint64_t entries[TRACT_PAGES];
    if (pagemap < 0 || sys(SYS_pread64, pagemap, entries, sizeof entries,
                           start / PAGE * sizeof *entries) != sizeof entries)
        return false;
    for (size_t page = 0; page < TRACT_PAGES; page++)
        kinds[page] = !(entries[page] & (ENTRY_PRESENT | ENTRY_SWAPPED)) ? PAGE_ABSENT
                      : entries[page] & ENTRY_FILE                       ? PAGE_STORED
                                                                         : PAGE_OWN;
    return true;
}

/* An object's page counts as written, since a copy that equals the store has to be dropped too. */
static enum page_kind compare(uintptr_t page) {
    const struct cell *cell = cell_at(page);
    if (cell->kept || (cell->state != CELL_VACANT && page == cell_start(cell) + PAGE))
        return PAGE_OWN;
    return memcmp((const void *)page, store_place(page), PAGE) == 0 ? PAGE_STORED : PAGE_OWN;
}

const uint8_t *pages_of_tract(size_t tract) {
    uintptr_t start = tract_address(tract);
    if (!ask_kernel(start))
        for (size_t page = 0; page < TRACT_PAGES; page++)
            kinds[page] = compare(start + page * PAGE);
    return kinds;
}
