/* The alias space: a row of views. Each mirrors one span, gives each of its pages to at most one
 * object at a time, and has a record for each page.
 *
 * A view has one owner, the thread that allocates from it, or none. Any thread frees into it. The
 * functions here need the runtime lock. */
#pragma once

#include "heap/aliased/span.h"
#include "heap/record.h"
#include "os/check.h"

enum view_state {
    VIEW_VACANT,   /* not mapped, and nothing points into it */
    VIEW_OWNED,    /* a thread allocates from it */
    VIEW_IDLE,     /* mapped */
    VIEW_UNMAPPED, /* all its objects are dead, and its records may still be asked for */
};

struct view {
    /* What each malloc and free needs shares a line of the cache with the start of `memory`. */
    _Alignas(CACHE_LINE) uint32_t span;
    /* Objects ever made here, and those of them that the reclaimer cleared. */
    uint32_t made, cleared;
    /* With --fast, those that were freed. Only a hint, so threads race on it. */
    _Atomic uint32_t ended;
    /* With --fast, a bit for each thread that may have queued something here. */
    _Atomic uint64_t queuers;
    /* Pages from here on have never been handed out. */
    uint16_t reach;
    /* Pages on which --keep-going has put a ghost. The view stays as it is while there are any. */
    uint16_t ghosts;
    enum view_state state;
    enum tier tier;
    /* Its objects may be queued. */
    bool is_batched;
    /* The program used mprotect or mmap on it. */
    bool tampered;
    /* Nothing in it was revoked since it was mapped. */
    bool whole;
    struct view_memory memory;
    /* Pages that can be handed out. Only the owner changes this. */
    uint64_t available[VIEW_WORDS];
    /* With --fast, the first pages of freed objects that are not revoked yet. */
    uint64_t queued[VIEW_WORDS];
    /* The first pages of freed objects that the reclaimer has not cleared yet. */
    uint64_t dead[VIEW_WORDS];
    /* Dead pages that the reclaimer has cleared. They stay revoked, with their records, until they
     * are needed. */
    uint64_t stale[VIEW_WORDS];
    /* Pages that stay revoked, for the sake of guarded objects. Only the owner changes this. */
    uint64_t guards[VIEW_WORDS];
    TAILQ_ENTRY(view) by_age;
    STAILQ_ENTRY(view) in_queue;
    /* Among the views that have `queuers`. */
    struct view *next_listed;
    /* No thread has taken it since the last sweep. */
    bool neglected;
    bool has_records;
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

/* These two say whether an object has the canary before it and the one after it. Only a guarded
 * one can lack them. */
INLINE bool alias_has_front_canary(uintptr_t address) {
    return address % PAGE != 0;
}

INLINE bool alias_has_canary(const struct view *view, uintptr_t address, size_t size) {
    return likely((address + size) % PAGE != 0) || view->tier < TIER_EMPTY;
}

/* The pages of the object whose first record has this shape. */
INLINE size_t shape_pages(const struct view *view, uint64_t shape) {
    size_t start = SHAPE_GET(shape, START) * GRANULE, size = SHAPE_GET(shape, SIZE);
    return greater((start + size) / PAGE + alias_has_canary(view, start, size), 1);
}

/* The granules of its span that an object takes, with its canaries. */
struct slot_granules {
    size_t first, count;
};

INLINE struct slot_granules view_slot(const struct view *view, uintptr_t address, size_t size) {
    size_t front = alias_has_front_canary(address);
    return (struct slot_granules){address % VIEW_BYTES / GRANULE - front,
                                  front + size / GRANULE + alias_has_canary(view, address, size)};
}

/* The owner gives these pages to a new object, whose first record it has yet to open. */
INLINE void view_hand_out(struct view *view, size_t page, size_t pages) {
    struct record *record = record_at(view_page(&view->memory, page));
    ASSERT(view->state == VIEW_OWNED);
    ASSERT(bits_find(view->available, page, page + pages, false) == page + pages);
    ASSERT(SHAPE_GET(record_shape(record), STATE) == RECORD_UNUSED);
    view->made++;
    view->reach = greater(view->reach, page + pages);
    for (size_t i = 0; i < pages; i++) /* for one page, 20 instructions fewer than bits_fill */
        bits_clear(view->available, page + i);
    for (size_t back = 1; back < pages; back++)
        atomic_store_explicit(&record[back].shape, RECORD_TAIL | SHAPE_OF(SIZE, back),
                              memory_order_relaxed);
}

SLOW_PATH void view_split_slowly(struct view *view, size_t page);

/* Before `page` is revoked. Needs no lock. */
INLINE void view_split(struct view *view, size_t page) {
    if (unlikely(view->whole))
        view_split_slowly(view, page);
}

/* False if one of them is still open, as for the backend's `revoke`. */
bool view_revoke_all(struct view *view, const uint64_t pages[VIEW_WORDS]);

/* Sets a bit in one of the bitmaps that any thread writes. */
INLINE void view_note_page(uint64_t *pages, size_t page) {
    word_set_bits(&pages[page / WORD_BITS], (uint64_t)1 << page % WORD_BITS);
}

INLINE bool view_is_mapped(const struct view *view) {
    return view->state == VIEW_OWNED || view->state == VIEW_IDLE;
}

INLINE bool view_has_live_objects(const struct view *view) {
    return view->made - view->cleared != bits_count(view->dead, VIEW_WORDS);
}

void view_live_pages(const struct view *view, uint64_t live[VIEW_WORDS]);

/* The address space that views take. */
size_t view_mapped_bytes(void);

/* Takes a view with room for the tier, or says why not and returns NULL. `prefers_whole` asks for a
 * new one, and not one whose dead pages are reopened. */
struct view *view_acquire(enum tier tier, bool prefers_whole);

/* `has_more` says that the owner did not use all that the view offers. */
void view_release(struct view *view, bool has_more);

/* Unmaps the view if it has no owner, and all its objects are dead. */
bool view_unmap_if_dead(struct view *view);

/* Unmaps the views whose objects are all dead: that frees their mappings and page tables. */
void views_compress(void);

/* After the reclaimer has moved pages from dead to stale: offers the views again, oldest first. */
void views_recycle(void);

/* Repeats the program's mprotect calls, after pages of the view were mapped anew. */
void view_restore_protections(const struct view *view);

/* In a forked child: makes the views work again, with what was revoked still revoked. */
bool views_rebuild(void);
