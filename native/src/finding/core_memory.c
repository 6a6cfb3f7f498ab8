/* A core's memory: only the pages that are in use, each of them once. */
#include "alias/view.h"
#include "finding/core_file.h"
#include "os/journal.h"
#include "os/maps.h"
#include "trace/module.h"

#include <string.h>

enum {
    /* A debugger searches the segments at each read. Past this many, a segment also covers the
     * freed objects between live ones. The GDB extension's cores.py does the same. */
    MAX_EXACT_SEGMENTS = 8192
};

static void add_load(uintptr_t address, size_t position, size_t stored, size_t size,
                     uint32_t flags) {
    core_file_add_segment((Elf64_Phdr){PT_LOAD, flags, position, address, 0, stored, size, PAGE});
}

/* A mapping, as far as it has been written. */
struct progress {
    uintptr_t done;
    uint32_t flags;
    /* What is left out reads as zeros, rather than as the file's bytes. */
    bool anonymous;
};

static void skip_to(struct progress *progress, uintptr_t address) {
    if (progress->anonymous && progress->done < address)
        add_load(progress->done, core_file_position(), 0, address - progress->done,
                 progress->flags);
    progress->done = address;
}

static void store(uintptr_t start, uintptr_t end, void *context) {
    struct progress *progress = context;
    skip_to(progress, start);
    add_load(start, core_file_position(), end - start, end - start, progress->flags);
    core_file_append((const void *)start, end - start);
    progress->done = end;
}

/* The loader relocates this part of a module and then makes it read-only. */
static bool is_relocated(const struct mapping *mapping) {
    const struct link_map *module = module_link_map(mapping->start);
    return module && (uintptr_t)module->l_ld - mapping->start < mapping->end - mapping->start;
}

static void store_touched(const struct mapping *mapping, struct progress *progress) {
    /* Our list of segments grows meanwhile, and may have merged with a neighbour. */
    uintptr_t end = region_holds(REGION_CORE, mapping->start) ? mapping->start : mapping->end;
    maps_each_touched(mapping->start, end, store, progress);
    skip_to(progress, end);
}

static void add_mapping(const struct mapping *mapping, void *context) {
    (void)context;
    if (!mapping->readable || mapping->start - ALIASES_BASE < ALIASES_LIMIT ||
        region_holds(REGION_SPANS, mapping->start))
        return;
    bool deleted = strstr(mapping->name, " (deleted)") != NULL;
    struct progress progress = {
        .done = mapping->start,
        .flags = PF_R | (mapping->writable ? PF_W : 0) | (mapping->executable ? PF_X : 0),
        .anonymous = !mapping->has_file,
    };
    if (strncmp(mapping->name, "[v", 2) == 0) {
        if (strcmp(mapping->name, "[vdso]") == 0)
            store(mapping->start, mapping->end, &progress);
    } else if (mapping->shared) {
        if (deleted && !journal_is_mapped_at(mapping->start))
            store_touched(mapping, &progress);
    } else if (!mapping->has_file || mapping->writable || is_relocated(mapping)) {
        store_touched(mapping, &progress);
    } else if (mapping->file_offset == 0 && module_link_map(mapping->start)) {
        store(mapping->start, mapping->start + PAGE, &progress); /* for the build id */
    }
}

static void add_span(size_t span) {
    uint64_t used[WINDOW_WORDS];
    span_used_pages(span, used);
    struct progress progress = {.flags = PF_R | PF_W};
    for (struct run run = {0}; bits_next_run(used, WINDOW_PAGES, &run);)
        store(span_address(span) + run.start * PAGE, span_address(span) + run.end * PAGE,
              &progress);
}

static bool find_live_pages(const struct view *view, uint64_t live[WINDOW_WORDS]) {
    if (view->state != VIEW_OWNED && view->state != VIEW_IDLE)
        return false;
    view_live_pages(view, live);
    return true;
}

static bool are_too_scattered(void) {
    uint64_t live[WINDOW_WORDS];
    size_t count = 0;
    for (size_t index = 0; index < view_count; index++)
        if (find_live_pages(view_get(index), live))
            for (struct run run = {0}; bits_next_run(live, WINDOW_PAGES, &run);)
                count++;
    return count > MAX_EXACT_SEGMENTS;
}

/* `place` is where the used pages of the view's span start in the file. */
static void add_view(const struct view *view, size_t place, bool exact) {
    uint64_t live[WINDOW_WORDS], used[WINDOW_WORDS];
    if (!find_live_pages(view, live))
        return;
    span_used_pages(view->span, used);
    for (struct run stored = {0}; bits_next_run(used, WINDOW_PAGES, &stored);) {
        for (struct run run = {.end = stored.start}; bits_next_run(live, stored.end, &run);) {
            run.end = exact ? run.end : stored.end;
            size_t size = (run.end - run.start) * PAGE;
            add_load(window_page(&view->window, run.start),
                     place + (run.start - stored.start) * PAGE, size, size, PF_R | PF_W);
        }
        place += (stored.end - stored.start) * PAGE;
    }
}

void core_add_memory(const struct finding *finding, uint64_t *span_places) {
    core_file_align(PAGE);
    maps_each(add_mapping, NULL);
    for (size_t span = 0; span < span_count; span++) {
        span_places[span] = core_file_position();
        add_span(span);
    }
    bool exact = !are_too_scattered();
    for (size_t index = 0; index < view_count; index++) {
        const struct view *view = view_get(index);
        bool has_victim = finding->object.address - view->window.base < WINDOW_BYTES;
        add_view(view, span_places[view->span], exact || has_victim);
    }
}
