#include "os/symbols.h"

enum {
    VERSION_HIDDEN = 0x8000
};

struct gnu_hash {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    uint64_t filter[];
};

struct tables {
    const struct gnu_hash *hash;
    Elf64_Sym *symbols;
    const char *names;
    const uint16_t *versions;
};

const struct link_map *symbols_executable(void) {
    return _r_debug.r_map;
}

const struct link_map *symbols_runtime(void) {
    const struct link_map *module = symbols_executable();
    while (module->l_ld != _DYNAMIC)
        module = module->l_next;
    return module;
}

static struct tables tables_of(const struct link_map *module) {
    struct tables tables = {0};
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these, except where they are read-only. */
        uintptr_t value = entry->d_un.d_ptr;
        void *address = (void *)(value < module->l_addr ? value + module->l_addr : value);
        if (entry->d_tag == DT_GNU_HASH)
            tables.hash = address;
        else if (entry->d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = address;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = address;
    }
    return tables.symbols && tables.names ? tables : (struct tables){0};
}

/* Not strcmp: the program may wrap that, and call dlsym from its wrapper. */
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

Elf64_Sym *symbols_defined_in(const struct link_map *module, const char *name) {
    struct tables tables = tables_of(module);
    if (!tables.hash || !tables.hash->bucket_count)
        return NULL;
    const uint32_t *buckets = (const uint32_t *)(tables.hash->filter + tables.hash->filter_words);
    const uint32_t *chains = buckets + tables.hash->bucket_count - tables.hash->first_symbol;
    uint32_t hash = hash_of(name);
    for (uint32_t index = buckets[hash % tables.hash->bucket_count]; index; index++) {
        if ((chains[index] | 1) == (hash | 1) && tables.symbols[index].st_shndx != SHN_UNDEF &&
            !(tables.versions && tables.versions[index] & VERSION_HIDDEN) &&
            is_named(tables, index, name))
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

/* Undefined symbols come before the ones that are hashed. */
bool symbols_imports(const struct link_map *module, const char *name) {
    struct tables tables = tables_of(module);
    for (size_t index = 1; tables.hash && index < tables.hash->first_symbol; index++)
        if (is_named(tables, index, name))
            return true;
    return false;
}

void *symbols_next(const char *name) {
    const struct link_map *module = symbols_definer(symbols_runtime()->l_next, name);
    if (!module)
        return NULL;
    const Elf64_Sym *symbol = symbols_defined_in(module, name);
    void *address = (void *)(module->l_addr + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}
