/* Objects in views share pages with each other, and on the host would share them with a child.
 * These are the places where that must not show: the program's memory calls, fork and cores. */
#pragma once

#include "heap/heap.h"

#include <sys/types.h>

/* Whether `address` is in a view. */
bool shared_holds(uintptr_t address);

/* The most memory that has been behind all views at once. */
size_t shared_size(void);

/* mmap with MAP_FIXED, mprotect and madvise, from a page in a view on. Each returns 0 or a negative
 * errno. */
long shared_map(uintptr_t start, size_t size, int protection, int flags, int file, off_t offset);
long shared_protect(uintptr_t start, size_t size, int protection);
long shared_advise(uintptr_t start, size_t size, int advice);
void shared_discard(uintptr_t start, size_t size);

/* Shared memory that the program mapped over its objects is not in the canonical heap. So it is
 * copied there before `realloc`, and scans read it as a root. */
extern size_t shared_overlay_count;
void shared_copy_overlays(uintptr_t address);
void shared_read_overlays(words_visitor *visit, void *context);

/* With --fast: if the object on this page waits to be revoked, revokes its view's batch now.
 * `visit` gets the first stale write to each object. Takes the runtime lock. */
void shared_close_if_queued(uintptr_t address, void (*visit)(uintptr_t written));

/* The rest need the runtime lock. */

/* Whether there is anything in views yet, and whether a fork has to copy it. */
bool shared_is_used(void);
bool shared_needs_copy(void);

/* Maps so many more spans now, for a sandbox that will refuse shared memory. */
void shared_reserve(size_t spans);

/* Just before a fork. `is_alone` says that no other thread runs. */
void shared_prepare_fork(bool is_alone);
/* In the parent: before the other threads run again, and after. */
void shared_resume_parent(void);
void shared_drop_copy(void);
/* In the child. False if there was no memory for its heap. */
bool shared_rebuild_child(void);
/* Whether this is a child that has no heap yet. Needs no lock. */
bool shared_is_missing(void);

/* Where a core file's writer takes the pages. */
struct core_sink {
    /* Appends these pages to the file, and returns where they start in it. */
    size_t (*store)(uintptr_t start, size_t size);
    /* Has `start` show pages that are in the file already. */
    void (*refer)(uintptr_t start, size_t size, size_t position);
    /* Scratch memory of shared_span_count words. */
    uint64_t *span_places;
};

/* Whether shared_dump stores the mapping at `address`. */
bool shared_dump_covers(uintptr_t address);
size_t shared_span_count(void);
/* Stores each used page once. The view of `victim` is given exactly, however many objects it has.
 */
void shared_dump(const struct core_sink *sink, uintptr_t victim);
