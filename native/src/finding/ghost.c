#include "finding/ghost.h"

#include "alias/view.h"
#include "finding/quarantine.h"
#include "heap/plain.h"
#include "os/sys.h"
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

static uintptr_t pool_page(const struct ghost *ghost) {
    return regions[REGION_GHOSTS].base + (ghost - ghosts) * PAGE;
}

static struct object dead_object_on(uintptr_t page) {
    struct object object;
    return census_find(page, &object) && object.freed ? object : (struct object){0};
}

/* Filled aside and moved into place, so that no other thread sees it half made. */
static bool map_at(uintptr_t page, const struct object *object) {
    long aside = sys(SYS_mmap, NULL, PAGE, PROT_READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (aside < 0)
        return false;
    quarantine_load(object, page, (char *)aside);
    if (!region_holds(REGION_PLAIN, page))
        sys(SYS_madvise, aside, PAGE, MADV_DONTFORK);
    if (region_move(aside, PAGE, page, PAGE))
        return true;
    sys(SYS_munmap, aside, PAGE);
    return false;
}

static bool fill(struct ghost *ghost, uintptr_t page, const struct object *object) {
    *ghost = (struct ghost){~page, object->allocation.serial};
    if (!backend_shows(page))
        return map_at(page, object);
    if (!region_grow(REGION_GHOSTS, MAX_GHOSTS * PAGE))
        return false;
    quarantine_load(object, page, memset((char *)pool_page(ghost), 0, PAGE));
    return true;
}

bool ghost_show(uintptr_t page) {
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
    return backend_shows(page) ? backend->show(page, pool_page(ghost))
                               : sys(SYS_mprotect, page, PAGE, PROT_READ_WRITE) == 0;
}

void ghost_hide(uintptr_t page) {
    if (backend_shows(page))
        backend->show(page, 0);
    else
        sys(SYS_mprotect, page, PAGE, PROT_NONE);
}

bool ghosts_are_full(void) {
    return ghost_count == MAX_GHOSTS;
}

/* Puts the view's own page back, revoked. For a moment it is open, so the world is stopped. */
static void mend_view(uintptr_t page) {
    struct view *view = view_at(page);
    if (host_mirror(canonical_of(page), page, PAGE) &&
        !backend->revoke(&view->window, page_in_view(page), 1))
        sys(SYS_mprotect, page, PAGE, PROT_NONE);
}

static void take_away(const struct ghost *ghost, bool stopped) {
    uintptr_t page = ~ghost->inverted_page;
    struct object object = dead_object_on(page);
    bool mapped = !backend_shows(page);
    if (!mapped || sys(SYS_mprotect, page, PAGE, PROT_READ) == 0)
        quarantine_store(&object, page, (const char *)(mapped ? page : pool_page(ghost)));
    ghost_hide(page);

    enum view_state state = is_alias(page) ? view_at(page)->state : VIEW_VACANT;
    bool in_window = state == VIEW_OWNED || state == VIEW_IDLE;
    if (region_holds(REGION_PLAIN, page) || (mapped && in_window && !stopped))
        return; /* hidden, it does as well as what was there */
    if (mapped && in_window)
        mend_view(page);
    else if (mapped)
        sys(SYS_munmap, page, PAGE);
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
