/* Ring 0 of the guest: an alias is a page-table entry that we write ourselves. The kernel's side,
 * and the rules that we keep, are in vm-images/. */
#include "backend/mechanisms.h"

#include "os/sys.h"

enum {
    ARCH_KML_ENABLE = 0x4b01,
    ARCH_KML_ALIAS_TABLE = 0x4b02,
    ARCH_KML_FREE_TABLE = 0x4b03,
};

#define DIRECT_MAP 0xffff888000000000
#define ENTRY_FRAME 0x000ffffffffff000
/* Present, writable and dirty: the page is the process's own, and stays where it is. */
#define ENTRY_OWNED 0x43

enum {
    TOP_LEVEL_SHIFT = 39,
    LEVEL_BITS = 9,
    TABLE_SHIFT = 21,
    LAST_ERRNO = 4095
};

static volatile uint64_t *table_in(uint64_t entry) {
    return (volatile uint64_t *)(DIRECT_MAP + (entry & ENTRY_FRAME));
}

/* The page table for `address`, which must exist. */
static volatile uint64_t *table_of(uintptr_t address) {
    uint64_t entry;
    __asm__ volatile("mov %%cr3, %0" : "=r"(entry));
    for (int shift = TOP_LEVEL_SHIFT; shift >= TABLE_SHIFT; shift -= LEVEL_BITS)
        entry = table_in(entry)[(address >> shift) % VIEW_PAGES];
    return table_in(entry);
}

/* A write that changes nothing, and that no other thread can come between. */
static void own_page(uintptr_t page) {
    __asm__ volatile("lock orb $0, (%0)" : : "r"(page) : "memory");
}

static void flush(uintptr_t page) {
    __asm__ volatile("invlpg (%0)" : : "r"(page) : "memory");
}

static bool start(void) {
    return sys(SYS_arch_prctl, ARCH_KML_ENABLE, 0) == 0;
}

/* NULL if memory is short, or the program's seccomp filter refuses the call. */
static volatile uint64_t *alias_table(uintptr_t alias) {
    uint64_t table = (uint64_t)sys(SYS_arch_prctl, ARCH_KML_ALIAS_TABLE, alias);
    return table >= (uint64_t)-LAST_ERRNO ? NULL : (volatile uint64_t *)table;
}

static void attach(struct view_memory *view, volatile uint64_t *table) {
    view->table = table;
    own_page(view->span);
    view->span_table = table_of(view->span);
}

/* The child has a copy of the table, whether or not it may ask for it. */
static void inherit(struct view_memory *view) {
    volatile uint64_t *table = alias_table(view->base);
    attach(view, table ? table : table_of(view->base));
}

static long map(struct view_memory *view) {
    attach(view, alias_table(view->base));
    return view->table ? 0 : -ENOMEM;
}

static void unmap(struct view_memory *view) {
    sys(SYS_arch_prctl, ARCH_KML_FREE_TABLE, view->base);
}

void kml_grant(struct view_memory *view, size_t page, size_t count) {
    for (size_t end = page + count; page < end; page++) {
        if (unlikely((view->span_table[page] & ENTRY_OWNED) != ENTRY_OWNED))
            own_page(view->span + page * PAGE);
        view->table[page] = view->span_table[page];
    }
    __asm__ volatile("" : : : "memory");
}

bool kml_revoke(struct view_memory *view, size_t page, size_t count) {
    for (size_t end = page + count; page < end; page++) {
        view->table[page] = 0;
        flush(view_page(view, page));
    }
    return true;
}

/* A revoked entry is as good as a new one. */
static bool reopen(struct view_memory *view, size_t page, size_t count) {
    (void)view, (void)page, (void)count;
    return true;
}

static bool show(uintptr_t alias, uintptr_t ghost) {
    volatile uint64_t *table = alias_table(alias);
    if (!table)
        return false;
    uint64_t entry = 0;
    if (ghost) {
        own_page(ghost);
        entry = table_of(ghost)[ghost / PAGE % VIEW_PAGES];
    }
    table[alias / PAGE % VIEW_PAGES] = entry;
    flush(alias);
    return true;
}

const struct backend kml_backend = {
    .name = "kml",
    .mechanism = JOURNAL_MECHANISM_KML,
    .start = start,
    .map = map,
    .unmap = unmap,
    .inherit = inherit,
    .grant = kml_grant,
    .revoke = kml_revoke,
    .reopen = reopen,
    .show = show,
};
