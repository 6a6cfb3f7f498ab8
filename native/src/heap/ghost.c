#include "heap/ghost.h"

#include "heap/aliased/view.h"
#include "heap/plain/plain.h"
#include "heap/saved_contents.h"
#include "os/check.h"
#include "os/memory.h"
#include "os/world.h"

#include <string.h>

enum {
    MAX_GHOSTS = 128
};

/* Addresses are stored inverted, or a ghost would keep its object from being reclaimed. */
struct ghost {
    uintptr_t inverted_page;
    uint64_t serial;
};

static struct ghost ghosts[MAX_GHOSTS];
static size_t ghost_count;

static bool is_alias(uintptr_t page) {
    return region_holds(REGION_ALIASES, page);
}

/* Otherwise the ghost is a mapping of its own, at the page itself. */
static bool backend_shows(uintptr_t page) {
    return backend->show && page - ALIASES_BASE < ALIASES_LIMIT;
}

static uintptr_t backing_page(const struct ghost *ghost) {
    return regions[REGION_GHOSTS].base + (ghost - ghosts) * PAGE;
}

static struct object dead_object_on(uintptr_t page) {
    struct object object;
    return heap_find(page, &object) && object.freed ? object : (struct object){0};
}

/* Filled aside and moved into place, so that no other thread sees it half made. */
static bool map_at(uintptr_t page, const struct object *object) {
    uintptr_t aside = (uintptr_t)memory_map(PAGE);
    if (!aside)
        return false;
    contents_load(object, page, (char *)aside);
    if (!region_holds(REGION_PLAIN, page))
        memory_keep_from_children(aside, PAGE);
    if (region_move(aside, PAGE, page, PAGE))
        return true;
    memory_unmap(aside, PAGE);
    return false;
}

static bool fill(struct ghost *ghost, uintptr_t page, const struct object *object) {
    *ghost = (struct ghost){~page, object->allocation.serial};
    if (!backend_shows(page))
        return map_at(page, object);
    if (!region_grow(REGION_GHOSTS, MAX_GHOSTS * PAGE))
        return false;
    contents_load(object, page, memset((char *)backing_page(ghost), 0, PAGE));
    return true;
}

bool ghost_show(uintptr_t page) {
    ASSERT_LOCKED();
    struct object object = dead_object_on(page);
    struct ghost *ghost = ghosts;
    while (ghost < ghosts + ghost_count && ghost->inverted_page != ~page)
        ghost++;
    bool is_new = ghost == ghosts + ghost_count;
    if ((is_new || ghost->serial != object.allocation.serial) && !fill(ghost, page, &object))
        return false;
    ghost_count += is_new;
    if (is_new && is_alias(page))
        view_at(page)->ghosts++;
    return backend_shows(page) ? backend->show(page, backing_page(ghost))
                               : memory_protect(page, PAGE, PROT_READ_WRITE);
}

void ghost_hide(uintptr_t page) {
    ASSERT_LOCKED();
    if (backend_shows(page))
        backend->show(page, 0);
    else
        memory_protect(page, PAGE, PROT_NONE);
}

bool ghost_is_readable_when_hidden(uintptr_t page) {
    return !backend_shows(page);
}

bool ghosts_are_full(void) {
    return ghost_count == MAX_GHOSTS;
}

/* Puts the view's own page back, revoked. For a moment it is open, so the world is stopped. */
static void mend_view(uintptr_t page) {
    struct view *view = view_at(page);
    if (host_mirror(canonical_of(page), page, PAGE) &&
        !backend->revoke(&view->memory, page_in_view(page), 1))
        memory_protect(page, PAGE, PROT_NONE);
}

static void take_away(const struct ghost *ghost, bool stopped) {
    uintptr_t page = ~ghost->inverted_page;
    struct object object = dead_object_on(page);
    bool mapped = !backend_shows(page);
    if (!mapped || memory_protect(page, PAGE, PROT_READ))
        contents_store(&object, page, (const char *)(mapped ? page : backing_page(ghost)));
    ghost_hide(page);

    bool in_view = is_alias(page) && view_is_mapped(view_at(page));
    if (region_holds(REGION_PLAIN, page) || (mapped && in_view && !stopped))
        return; /* hidden, it does as well as what was there */
    if (mapped && in_view)
        mend_view(page);
    else if (mapped)
        memory_unmap(page, PAGE);
    if (is_alias(page))
        view_at(page)->ghosts--;
}

void ghosts_make_room(void) {
    if (!ghosts_are_full())
        return;
    bool stopped = world_stop();
    while (ghost_count)
        take_away(&ghosts[--ghost_count], stopped);
    if (stopped)
        world_resume();
}

void ghosts_forget(void) {
    ghost_count = 0;
}
