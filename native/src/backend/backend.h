/* Where aliases come from. A view is 2 MiB of alias space that mirrors one span of the
 * canonical heap, page for page.
 *
 * map, unmap and reopen need the runtime lock. The rest may run on any thread at any time, each
 * on pages that the caller owns, and are safe in a signal handler. */
#pragma once

#include "base/bits.h"
#include "schema/journal_layout.h"

/* One page table's worth. */
#define VIEW_BYTES (2 * MIB)
enum {
    VIEW_PAGES = VIEW_BYTES / PAGE,
    VIEW_WORDS = VIEW_PAGES / WORD_BITS,
    UNLOADED_AT_ONCE = 16
};

struct view_memory {
    uintptr_t base, span;
    /* On the host: pages in this group have just been granted, so the others are mapped too. */
    size_t granted_group;
    union {
        struct { /* kml */
            volatile uint64_t *table, *span_table;
        };
        struct { /* mprotect and uffd */
            uint64_t closed[VIEW_WORDS];
            _Atomic int borders;
            bool is_poisoned;
        };
    };
};

struct backend {
    const char *name;
    enum journal_layout mechanism;
    /* Whether spans must be shared memory, and each view costs a mapping. */
    bool maps_spans;
    /* Whether a span may become a huge page while it has revoked aliases. */
    bool allows_huge_spans;
    /* Whether it revokes as borders.h does, at a cost in mappings. */
    bool has_borders;

    /* Whether this works here. */
    bool (*start)(void);
    /* In a forked child, before any other call. May be NULL. */
    void (*restart)(void);

    /* Replaces whatever is at the view. Returns 0 or a negative errno. */
    long (*map)(struct view_memory *view);
    void (*unmap)(struct view_memory *view);
    /* In a forked child: the view is gone if spans are mapped, and inherited if not. */
    void (*forget)(struct view_memory *view);
    void (*inherit)(struct view_memory *view);

    /* Makes pages that were never revoked, or were reopened, ready for an object. */
    void (*grant)(struct view_memory *view, size_t page, size_t count);
    /* Once this returns true, no thread can reach the pages. A backend with borders fails in
     * silence when mappings are short: see mappings_revoke_anyway. The others explain a failure. */
    bool (*revoke)(struct view_memory *view, size_t page, size_t count);
    bool (*reopen)(struct view_memory *view, size_t page, size_t count);
    /* The same two for all the pages in a bitmap, under the runtime lock. False leaves the work to
     * those above, which may repeat it. May be NULL. */
    bool (*revoke_all)(struct view_memory *view, const uint64_t pages[VIEW_WORDS]);
    bool (*reopen_all)(struct view_memory *view, const uint64_t pages[VIEW_WORDS]);
    /* In a forked child, in place of revoke_all for the pages without an object. May be NULL. */
    bool (*restore)(struct view_memory *view, const struct view_memory *in_parent,
                    const uint64_t dead[VIEW_WORDS]);
    /* Keeps closed pages out of reach at no cost in mappings, so that their borders can go. Needs
     * the runtime lock. May be NULL. */
    bool (*poison)(struct view_memory *view, size_t page, size_t count);
    /* Empties the page table but for what is revoked; the rest comes back when it is touched. May
     * be NULL. */
    void (*unload)(struct view_memory *view);
    /* The same for up to UNLOADED_AT_ONCE views, with one flush of the TLB for all of them. It only
     * saves time, and may do nothing. May be NULL. */
    void (*unload_all)(const struct view_memory *const *views, size_t count);

    /* Before the first revocation, of `page`, in a view of a huge span. May be NULL. */
    void (*split)(struct view_memory *view, size_t page);

    /* Shows the private page `ghost`, which lies among the spans, at an alias that has no live
     * object; 0 hides it again. NULL if a mapping can do that. */
    bool (*show)(uintptr_t alias, uintptr_t ghost);
};

extern const struct backend *backend, kml_backend;

/* Where spans are mapped: maps part of one again, over whatever is at `alias`. */
bool host_mirror(uintptr_t canonical, uintptr_t alias, size_t size);

/* Returns NULL, or why no backend works. */
const char *backend_choose(void);

INLINE uintptr_t view_page(const struct view_memory *view, size_t page) {
    return view->base + page * PAGE;
}

/* These two are shorter than a call, so they are named here for the compiler to inline. */
void kml_grant(struct view_memory *view, size_t page, size_t count);
bool kml_revoke(struct view_memory *view, size_t page, size_t count);
INLINE void backend_grant(struct view_memory *view, size_t page, size_t count) {
    if (backend == &kml_backend)
        kml_grant(view, page, count);
    else
        backend->grant(view, page, count);
}

INLINE bool backend_revoke(struct view_memory *view, size_t page, size_t count) {
    return backend == &kml_backend ? kml_revoke(view, page, count)
                                   : backend->revoke(view, page, count);
}
