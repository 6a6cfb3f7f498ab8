/* A core's memory: only the pages that are in use, each of them once. */
#include "finding/core/file.h"
#include "heap/saved_contents.h"
#include "heap/shared.h"
#include "os/maps.h"
#include "run/journal.h"
#include "trace/module.h"

#include <string.h>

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
    if (!mapping->readable || shared_dump_covers(mapping->start))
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

static void refer_to_heap(uintptr_t start, size_t size, size_t position) {
    add_load(start, position, size, size, PF_R | PF_W);
}

static size_t store_heap(uintptr_t start, size_t size) {
    size_t position = core_file_position();
    refer_to_heap(start, size, position);
    core_file_append((const void *)start, size);
    return position;
}

/* The freed object, at its own address. */
static void add_saved_contents(const struct object *object) {
    size_t size;
    const char *saved = object->freed ? contents_find(object, &size) : NULL;
    if (!saved || !size)
        return;
    size = round_up(size, sizeof(uintptr_t));
    add_load(object->address, core_file_position(), size, size, PF_R);
    core_file_append(saved, size);
}

void core_add_memory(const struct finding *finding, uint64_t *span_places) {
    core_file_align(PAGE);
    maps_each(add_mapping, NULL);
    shared_dump(&(struct core_sink){store_heap, refer_to_heap, span_places},
                finding->object.address);
    add_saved_contents(&finding->object);
}
