#include "finding/preview.h"

#include "heap/ghost.h"
#include "heap/saved_contents.h"
#include "os/sys.h"

enum {
    /* Half of the ghosts, so that --keep-going has room for its own. */
    MAX_PAGES = 64
};

/* Inverted, or they would keep the object from being reclaimed. */
static uintptr_t open_pages[MAX_PAGES];
static size_t open_count;

static void open_page(uintptr_t page, bool is_faulting) {
    if (ghosts_are_full() || !ghost_show(page))
        return;
    /* The page of a fault is closed by the step over it, if the program goes on at all. */
    if (ghost_is_readable_when_hidden(page))
        ghost_hide(page);
    else if (!is_faulting)
        open_pages[open_count++] = ~page;
}

/* GDB then takes our signal for its breakpoint, and relies on the fault to come again. */
static bool must_fault_again(const struct finding *finding, uintptr_t page) {
    uint8_t first = 0;
    return finding->signal && !ghost_is_readable_when_hidden(page) &&
           sys_try_copy(&first, context_pc(finding->context), 1) && first == BREAKPOINT_BYTE;
}

void preview_open(const struct finding *finding) {
    const struct object *object = &finding->object;
    size_t size;
    preview_close();
    if (!object->freed || !contents_find(object, &size))
        return;
    uintptr_t first = round_down(object->address, PAGE), end = object->address + size;
    uintptr_t touched = round_down(finding->address, PAGE);
    bool is_saved = touched >= first && touched < end;
    if (is_saved && !must_fault_again(finding, touched))
        open_page(touched, finding->signal != NULL);
    for (uintptr_t page = first; page < lesser(end, first + (MAX_PAGES - 1) * PAGE); page += PAGE)
        if (page != touched)
            open_page(page, false);
}

void preview_close(void) {
    while (open_count)
        ghost_hide(~open_pages[--open_count]);
}
