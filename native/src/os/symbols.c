#include "os/symbols.h"

#include "os/memory.h"
#include "os/sys.h"

#include <string.h>

enum {
    VERSION_HIDDEN = 0x8000
};

struct gnu_hash {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    uint64_t filter[];
};

struct old_hash {
    uint32_t bucket_count, symbol_count;
};

struct tables {
    const struct gnu_hash *hash;
    const struct old_hash *old_hash;
    Elf64_Sym *symbols;
    const char *names;
    const uint16_t *versions;
};

static uintptr_t dynamic_value(const struct link_map *module, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates the addresses in the dynamic section, except where that is read-only. */
static void *relocated(const struct link_map *module, uintptr_t value) {
    return (void *)(value && value < module->l_addr ? value + module->l_addr : value);
}

/* Before the loader has relocated us we have no address of its own, but the kernel has the
 * executable's, and that has the loader's. */
static SLOW_PATH const struct r_debug *find_loader_state(void) {
    Elf64_auxv_t vector[64] = {0};
    sys_read_file("/proc/self/auxv", (char *)vector, sizeof vector);
    const Elf64_Phdr *segments = NULL;
    size_t count = 0;
    for (const Elf64_auxv_t *entry = vector; entry->a_type != AT_NULL; entry++) {
        segments = entry->a_type == AT_PHDR ? (const Elf64_Phdr *)entry->a_un.a_val : segments;
        count = entry->a_type == AT_PHNUM ? entry->a_un.a_val : count;
    }
    uintptr_t bias = 0, dynamic = 0;
    for (size_t i = 0; segments && i < count; i++) {
        bias = segments[i].p_type == PT_PHDR ? (uintptr_t)segments - segments[i].p_vaddr : bias;
        dynamic = segments[i].p_type == PT_DYNAMIC ? segments[i].p_vaddr : dynamic;
    }
    const struct link_map executable = {.l_ld = dynamic ? (Elf64_Dyn *)(bias + dynamic) : NULL};
    return (const struct r_debug *)dynamic_value(&executable, DT_DEBUG);
}

const struct link_map *symbols_executable(void) {
    const struct r_debug *volatile state = &_r_debug;
    return (likely(state) ? state : find_loader_state())->r_map;
}

/* Hidden, so that its address needs no relocation. */
extern __attribute__((visibility("hidden"))) Elf64_Dyn own_dynamic[] SYMBOL_NAME("_DYNAMIC");

const struct link_map *symbols_runtime(void) {
    const struct link_map *module = symbols_executable();
    while (module->l_ld != own_dynamic)
        module = module->l_next;
    return module;
}

static struct tables tables_of(const struct link_map *module) {
    struct tables tables = {0};
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        void *address = relocated(module, entry->d_un.d_ptr);
        if (entry->d_tag == DT_GNU_HASH)
            tables.hash = address;
        else if (entry->d_tag == DT_HASH)
            tables.old_hash = address;
        else if (entry->d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = address;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = address;
    }
    return tables.symbols && tables.names ? tables : (struct tables){0};
}

/* Not strcmp: finding that is our job. */
static bool is_named(struct tables tables, size_t index, const char *name) {
    const char *theirs = tables.names + tables.symbols[index].st_name;
    while (*name && *name == *theirs)
        name++, theirs++;
    return *name == *theirs;
}

static uint32_t hash_of(const char *name) {
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

static bool defines(struct tables tables, size_t index, const char *name) {
    return tables.symbols[index].st_shndx != SHN_UNDEF &&
           !(tables.versions && tables.versions[index] & VERSION_HIDDEN) &&
           is_named(tables, index, name);
}

Elf64_Sym *symbols_defined_in(const struct link_map *module, const char *name) {
    struct tables tables = tables_of(module);
    /* So few modules have only the old table that it serves just as a count. */
    for (size_t i = 1; !tables.hash && tables.old_hash && i < tables.old_hash->symbol_count; i++)
        if (defines(tables, i, name))
            return &tables.symbols[i];
    if (!tables.hash || !tables.hash->bucket_count)
        return NULL;
    const uint32_t *buckets = (const uint32_t *)(tables.hash->filter + tables.hash->filter_words);
    const uint32_t *chains = buckets + tables.hash->bucket_count - tables.hash->first_symbol;
    uint32_t hash = hash_of(name);
    for (uint32_t index = buckets[hash % tables.hash->bucket_count]; index; index++) {
        if ((chains[index] | 1) == (hash | 1) && defines(tables, index, name))
            return &tables.symbols[index];
        if (chains[index] & 1)
            break;
    }
    return NULL;
}

const struct link_map *symbols_definer(const struct link_map *module, const char *name) {
    while (module && !symbols_defined_in(module, name))
        module = module->l_next;
    return module;
}

static bool relocates_against(const struct link_map *module, const Elf64_Rela *relocations,
                              size_t bytes, const char *name, size_t length) {
    struct tables tables = tables_of(module);
    for (size_t i = 0; tables.symbols && relocations && i < bytes / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &tables.symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_name && symbol->st_shndx == SHN_UNDEF &&
            strncmp(tables.names + symbol->st_name, name, length) == 0)
            return true;
    }
    return false;
}

/* The hash table does not say how many symbols there are, but each import has a relocation. */
static bool imports(const struct link_map *module, const char *name, size_t length) {
    size_t without_symbol = dynamic_value(module, DT_RELACOUNT);
    const Elf64_Rela *data = relocated(module, dynamic_value(module, DT_RELA));
    return relocates_against(module, relocated(module, dynamic_value(module, DT_JMPREL)),
                             dynamic_value(module, DT_PLTRELSZ), name, length) ||
           (data &&
            relocates_against(module, data + without_symbol,
                              dynamic_value(module, DT_RELASZ) - without_symbol * sizeof *data,
                              name, length));
}

bool symbols_imports(const struct link_map *module, const char *name) {
    return imports(module, name, strlen(name) + 1);
}

bool symbols_imports_any(const struct link_map *module, const char *prefix) {
    return imports(module, prefix, strlen(prefix));
}

bool symbols_mention_cxx(const struct link_map *module) {
    const char *names = tables_of(module).names;
    return names && memmem(names, dynamic_value(module, DT_STRSZ), "\0_Z", 3);
}

const char *symbols_soname(const struct link_map *module) {
    const char *names = tables_of(module).names;
    return names ? names + dynamic_value(module, DT_SONAME) : "";
}

/* The symbol table is in the first segment. */
static int first_segment_protection(const struct link_map *module) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->l_addr;
    const Elf64_Phdr *segment = (const Elf64_Phdr *)(module->l_addr + header->e_phoff);
    while (segment->p_type != PT_LOAD)
        segment++;
    return segment->p_flags & PF_X ? PROT_READ | PROT_EXEC : PROT_READ;
}

bool symbols_redirect(const struct link_map *module, const char *const *names, size_t count) {
    const struct link_map *ours = symbols_runtime();
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = symbols_defined_in(module, names[i]);
        low = symbol ? lesser(low, round_down((uintptr_t)symbol, PAGE)) : low;
        high = symbol ? greater(high, (uintptr_t)(symbol + 1)) : high;
    }
    if (!high || !module->l_addr)
        return false;
    int protection = first_segment_protection(module);
    if (!memory_protect(low, high - low, protection | PROT_WRITE))
        return false;
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym *symbol = symbols_defined_in(module, names[i]);
        if (symbol && module == ours)
            symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
        else if (symbol)
            symbol->st_value =
                ours->l_addr + symbols_defined_in(ours, names[i])->st_value - module->l_addr;
    }
    memory_protect(low, high - low, protection);
    return true;
}

bool symbols_withdraw(const char *const *names, size_t count) {
    return symbols_redirect(symbols_runtime(), names, count);
}

void *symbols_next(const char *name) {
    const struct link_map *module = symbols_definer(symbols_runtime()->l_next, name);
    if (!module)
        return NULL;
    const Elf64_Sym *symbol = symbols_defined_in(module, name);
    void *address = (void *)(module->l_addr + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}
