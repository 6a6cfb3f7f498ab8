#include "trace/module.h"

#include "base/text.h"
#include "os/check.h"
#include "os/maps.h"
#include "os/process.h"
#include "os/region.h"
#include "os/sys.h"
#include "trace/find_module.h"

#include <string.h>
#include <sys/auxv.h>

extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

static size_t module_count = 1;

static struct module *modules(void) {
    return region_table(REGION_MODULES);
}

const struct module *module_get(uint16_t id) {
    return &modules()[id];
}

bool module_is_runtime(uintptr_t address) {
    return address >= (uintptr_t)__ehdr_start && address < round_up((uintptr_t)_end, PAGE);
}

const struct link_map *module_link_map(uintptr_t address) {
    struct found_module found;
    return find_module(address, &found) ? found.link_map : NULL;
}

static void read_notes(struct module *module, const Elf64_Phdr *segment) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    uintptr_t at = module->bias + segment->p_vaddr, end = at + segment->p_memsz;
    while (at + sizeof(Elf64_Nhdr) <= end) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
        const uint8_t *value =
            (const uint8_t *)round_up(at + sizeof *note + note->n_namesz, alignment);
        at = round_up((uintptr_t)value + note->n_descsz, alignment);
        if (at > end || note->n_type != NT_GNU_BUILD_ID || memcmp(note + 1, "GNU", 4) != 0)
            continue;
        struct text hex = TEXT_IN(module->build_id);
        for (size_t i = 0; i < note->n_descsz; i++)
            text_add(&hex, "%x%x", (uint64_t)value[i] / 16, (uint64_t)value[i] % 16);
    }
}

struct segments {
    const Elf64_Phdr *first, *end;
};

static struct segments segments_of(const struct found_module *found) {
    const Elf64_Ehdr *header = found->start;
    if (!*found->link_map->l_name) {
        const Elf64_Phdr *first = (const Elf64_Phdr *)getauxval(AT_PHDR);
        return (struct segments){first, first + getauxval(AT_PHNUM)};
    }
    /* The loader gives a module with holes in parts, of which only the first has the header. */
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) {
        header = (const Elf64_Ehdr *)found->link_map->l_addr;
        if (!sys_readable((uintptr_t)header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
            return (struct segments){0};
    }
    const Elf64_Phdr *first = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    return (struct segments){first, first + header->e_phnum};
}

static void read_build_id(struct module *module, struct segments segments) {
    for (const Elf64_Phdr *segment = segments.first; segment < segments.end; segment++)
        if (segment->p_type == PT_NOTE)
            read_notes(module, segment);
}

struct unwind_tables module_unwind_tables(uintptr_t address) {
    struct found_module found;
    if (!find_module(address, &found) || !found.unwind_index)
        return (struct unwind_tables){0};

    uintptr_t header = found.unwind_index;
    struct segments segments = segments_of(&found);
    struct unwind_tables tables = {.header = header};
    for (const Elf64_Phdr *segment = segments.first; segment < segments.end; segment++) {
        uintptr_t start = found.link_map->l_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
            tables.count < MAX_READABLE_SEGMENTS)
            tables.readable[tables.count++] =
                (struct segment_range){start, start + segment->p_memsz};
    }
    return tables;
}

static void take_mapping_name(const struct mapping *mapping, void *context) {
    struct module *module = context;
    if (module->inside >= mapping->start && module->inside < mapping->end && mapping->has_file)
        text_add(&TEXT_IN(module->path), "%s", mapping->name);
}

static void read_path(struct module *module) {
    const char *name = module->link_map->l_name;
    text_add(&TEXT_IN(module->path), "%s", *name ? name : process.program);
    /* The program may have changed directory since it opened a relative path. */
    if (module->path[0] != '/' && strchr(module->path, '/'))
        maps_each(take_mapping_name, module);
}

uint16_t module_of(uintptr_t address) {
    ASSERT_LOCKED();
    struct found_module found;
    if (!find_module(address, &found))
        return NO_MODULE;
    for (size_t id = module_count - 1; id != NO_MODULE; id--)
        if (modules()[id].link_map == found.link_map && !modules()[id].unloaded)
            return id;
    if (module_count == MAX_MODULES ||
        !region_grow(REGION_MODULES, (module_count + 1) * sizeof(struct module)))
        return NO_MODULE;
    struct module *module = &modules()[module_count];
    module->link_map = found.link_map;
    module->bias = found.link_map->l_addr;
    module->inside = address;
    read_path(module);
    read_build_id(module, segments_of(&found));
    return module_count++;
}

bool modules_find_unloaded(void) {
    ASSERT_LOCKED();
    bool any = false;
    for (size_t id = 1; id < module_count; id++) {
        struct module *module = &modules()[id];
        if (!module->unloaded && module_link_map(module->inside) != module->link_map) {
            module->unloaded = any = true;
            module->link_map = NULL; /* it was a heap object, and is now a dangling pointer */
        }
    }
    return any;
}
