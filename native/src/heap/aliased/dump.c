/* Views in a core file: each refers to the stored pages of its span. */
#include "heap/aliased/view.h"
#include "heap/shared.h"

enum {
    /* A debugger searches the segments at each read. Past this many, a segment also covers the
     * freed objects between live ones. The GDB extension's cores.py does the same. */
    MAX_EXACT_SEGMENTS = 8192
};

bool shared_dump_covers(uintptr_t address) {
    return address - ALIASES_BASE < ALIASES_LIMIT || region_holds(REGION_SPANS, address);
}

size_t shared_size(void) {
    return regions[REGION_SPANS].used;
}

size_t shared_span_count(void) {
    return span_count;
}

/* Returns where its used pages start in the file. */
static size_t add_span(const struct core_sink *sink, size_t span) {
    uint64_t used[VIEW_WORDS];
    span_used_pages(span, used);
    size_t first = SIZE_MAX;
    for (struct run run = {0}; bits_next_run(used, VIEW_PAGES, &run);)
        first = lesser(first, sink->store(span_address(span) + run.start * PAGE,
                                          (run.end - run.start) * PAGE));
    return first;
}

static bool find_live_pages(const struct view *view, uint64_t live[VIEW_WORDS]) {
    if (!view_is_mapped(view))
        return false;
    view_live_pages(view, live);
    return true;
}

static bool are_too_scattered(void) {
    uint64_t live[VIEW_WORDS];
    size_t count = 0;
    for (size_t index = 0; index < view_count; index++)
        if (find_live_pages(view_get(index), live))
            for (struct run run = {0}; bits_next_run(live, VIEW_PAGES, &run);)
                count++;
    return count > MAX_EXACT_SEGMENTS;
}

/* `place` is where the used pages of the view's span start in the file. */
static void add_view(const struct core_sink *sink, const struct view *view, size_t place,
                     bool exact) {
    uint64_t live[VIEW_WORDS], used[VIEW_WORDS];
    if (!find_live_pages(view, live))
        return;
    span_used_pages(view->span, used);
    for (struct run stored = {0}; bits_next_run(used, VIEW_PAGES, &stored);) {
        for (struct run run = {.end = stored.start}; bits_next_run(live, stored.end, &run);) {
            run.end = exact ? run.end : stored.end;
            size_t size = (run.end - run.start) * PAGE;
            sink->refer(view_page(&view->memory, run.start), size,
                        place + (run.start - stored.start) * PAGE);
        }
        place += (stored.end - stored.start) * PAGE;
    }
}

void shared_dump(const struct core_sink *sink, uintptr_t victim) {
    for (size_t span = 0; span < span_count; span++)
        sink->span_places[span] = add_span(sink, span);
    bool exact = !are_too_scattered();
    for (size_t index = 0; index < view_count; index++) {
        const struct view *view = view_get(index);
        add_view(sink, view, sink->span_places[view->span],
                 exact || victim - view->memory.base < VIEW_BYTES);
    }
}
