/* The alias space: a row of views. Each mirrors one span, gives each of its pages to at most one
 * object at a time, and has a record for each page.
 *
 * A view has one owner, the thread that allocates from it, or none. Any thread frees into it. The
 * functions here need the runtime lock. */
#pragma once

#include "heap/aliased/span.h"
#include "heap/record.h"

enum view_state {
    VIEW_VACANT,   /* not mapped, and nothing points into it */
    VIEW_OWNED,    /* a thread allocates from it */
    VIEW_IDLE,     /* mapped */
    VIEW_UNMAPPED, /* all its objects are dead, and its records may still be asked for */
};

struct view {
    struct view_memory memory;
    /* Pages that can be handed out. Only the owner changes this. */
    uint64_t available[VIEW_WORDS];
    /* The first pages of freed objects that the reclaimer has not cleared yet. */
    uint64_t dead[VIEW_WORDS];
    /* Pages that it has cleared. They stay revoked, with their records, until they are needed. */
    uint64_t stale[VIEW_WORDS];
    /* Objects ever made here, and those of them that the reclaimer cleared. */
    uint32_t made, cleared;
    uint32_t span;
    /* Pages from here on have never been handed out. */
    uint16_t reach;
    /* Pages on which --keep-going has put a ghost. The view stays as it is while there are any. */
    uint16_t ghosts;
    enum view_state state;
    enum tier tier;
    /* No thread has taken it since the last sweep. */
    bool neglected;
    bool has_records;
    /* The program used mprotect on it. */
    bool tampered;
    /* Nothing in it was revoked since it was mapped. */
    bool whole;
    TAILQ_ENTRY(view) by_age;
    STAILQ_ENTRY(view) in_queue;
};

_Static_assert(SPAN_OBJECT_LIMIT <= 1 << SHAPE_SIZE_BITS, "a record holds every size");
_Static_assert(VIEW_PAGES <= UINT16_MAX, "`reach` and `ghosts` count pages");
_Static_assert(ALIASES_LIMIT / PAGE * sizeof(struct record) <= TABLE_LIMIT, "all records fit");
_Static_assert(ALIASES_LIMIT / VIEW_BYTES * sizeof(struct view) <= TABLE_LIMIT, "all views fit");
_Static_assert(VIEW_PAGES * sizeof(struct record) % PAGE == 0, "a view's records are whole pages");

extern size_t view_count;

INLINE struct view *view_get(size_t index) {
    return (struct view *)region_table(REGION_VIEWS) + index;
}

/* The functions that take an address need one in REGION_ALIASES. */
INLINE struct view *view_at(uintptr_t address) {
    return view_get((address - ALIASES_BASE) / VIEW_BYTES);
}

INLINE struct record *record_at(uintptr_t address) {
    return (struct record *)region_table(REGION_RECORDS) + (address - ALIASES_BASE) / PAGE;
}

INLINE size_t page_in_view(uintptr_t address) {
    return address / PAGE % VIEW_PAGES;
}

INLINE uintptr_t canonical_of(uintptr_t address) {
    return view_at(address)->memory.span + address % VIEW_BYTES;
}

/* The pages of the object whose first record has this shape. */
INLINE size_t shape_pages(uint64_t shape) {
    return (SHAPE_GET(shape, START) * GRANULE + SHAPE_GET(shape, SIZE)) / PAGE + 1;
}

INLINE bool view_is_mapped(const struct view *view) {
    return view->state == VIEW_OWNED || view->state == VIEW_IDLE;
}

INLINE bool view_has_live_objects(const struct view *view) {
    return view->made - view->cleared != bits_count(view->dead, VIEW_WORDS);
}

void view_live_pages(const struct view *view, uint64_t live[VIEW_WORDS]);

/* Takes a view with room for the tier, or says why not and returns NULL. */
struct view *view_acquire(enum tier tier);

/* `has_more` says that the owner did not use all that the view offers. */
void view_release(struct view *view, bool has_more);

/* Unmaps the views whose objects are all dead: that frees their mappings and page tables. */
void views_compress(void);

/* After the reclaimer has moved pages from dead to stale: offers the views again, oldest first. */
void views_recycle(void);

/* Repeats the program's mprotect calls, after pages of the view were mapped anew. */
void view_restore_protections(const struct view *view);

/* In a forked child: makes the views work again, with what was revoked still revoked. */
bool views_rebuild(void);
