/* A seeded fault injector. Preloaded, it puts itself between a program and whichever allocator that
 * has, by rewriting the program's own references to the malloc family. For one thread only.
 *
 *   INJECT="FAULT BYTES ONE_IN SEED [MOST]"
 *   short     the object is BYTES shorter than was asked for
 *   overrun   BYTES are written past the end of the new object
 *   early     the object is freed at once, and the program's own free of it is dropped
 *   read      the object's first byte is read just after the program has freed it
 *   write     or written
 *
 * At exit it prints the numbers of allocations and of faults on stderr. */
#include <link.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    MAX_EARLY = 4096
};

static enum {
    SHORT,
    OVERRUN,
    EARLY,
    READ,
    WRITE
} fault;
static size_t bytes, one_in, most, allocations, faults;
static uint64_t random_state;

/* The addresses are inverted, so that only the program's pointers can keep an object. */
static struct early {
    uintptr_t inverted;
    size_t size;
} early[MAX_EARLY];
static size_t early_count;

static bool is_chosen(size_t size) {
    allocations++;
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    bool chosen = (random_state >> 33) % one_in == 0 && (fault != SHORT || size > bytes) &&
                  early_count < MAX_EARLY && (!most || faults < most);
    faults += chosen;
    return chosen;
}

static void *injected_malloc(size_t size) {
    bool chosen = fault < READ && is_chosen(size);
    char *volatile object = malloc(chosen && fault == SHORT ? size - bytes : size);
    if (chosen && object && fault == OVERRUN)
        memset(object + size, 'A', bytes);
    if (chosen && object && fault == EARLY) {
        early[early_count++] = (struct early){~(uintptr_t)object, size};
        free(object);
    }
    return object; /* NOLINT(clang-analyzer-unix.Malloc): that is the fault */
}

/* Whether the object was freed early. It is forgotten then. */
static bool take_early(const void *object, size_t *size) {
    for (size_t i = 0; i < early_count; i++) {
        if (early[i].inverted == ~(uintptr_t)object) {
            *size = early[i].size;
            early[i] = early[--early_count];
            return true;
        }
    }
    return false;
}

static void injected_free(void *object) {
    size_t size = 0;
    bool is_used = fault >= READ && object && malloc_usable_size(object) && is_chosen(0);
    volatile char *volatile stale = object;
    if (!take_early(object, &size))
        free(object);
    if (is_used && fault == WRITE)
        *stale = 'A'; /* NOLINT(clang-analyzer-unix.Malloc): that is the fault */
    else if (is_used)
        (void)*stale; /* NOLINT(clang-analyzer-unix.Malloc) */
}

static void *injected_calloc(size_t count, size_t size) {
    void *object = injected_malloc(count * size);
    return object ? memset(object, 0, count * size) : NULL;
}

static void *injected_realloc(void *object, size_t size) {
    size_t old_size = 0;
    if (object && !take_early(object, &old_size))
        return realloc(object, size);
    void *fresh = injected_malloc(size);
    return object && fresh ? memmove(fresh, object, old_size < size ? old_size : size) : fresh;
}

static void *replacement(const char *name) {
    return strcmp(name, "malloc") == 0    ? (void *)injected_malloc
           : strcmp(name, "calloc") == 0  ? (void *)injected_calloc
           : strcmp(name, "realloc") == 0 ? (void *)injected_realloc
           : strcmp(name, "free") == 0    ? (void *)injected_free
                                          : NULL;
}

static uintptr_t dynamic_entry(const struct link_map *module, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = module->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_un.d_val;
}

static void redirect(const struct link_map *module, Elf64_Sxword table, Elf64_Sxword table_size) {
    const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_entry(module, table);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(module, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(module, DT_STRTAB);
    for (size_t i = 0; i < dynamic_entry(module, table_size) / sizeof *relocations; i++) {
        void *ours = replacement(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name);
        uintptr_t place = module->l_addr + relocations[i].r_offset;
        if (ours && mprotect((void *)(place / PAGE * PAGE), PAGE, PROT_READ | PROT_WRITE) == 0)
            *(void **)place = ours;
    }
}

static bool is_the_programs(const char *path) {
    const char *const others[] = {"/libc.so", "/ld-linux", "vdso", "/libdangzero", "/injector"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strstr(path, others[i]))
            return false;
    return true;
}

__attribute__((constructor)) static void start(void) {
    char *plan = getenv("INJECT");
    if (!plan)
        return;
    static const char INITIALS[] = "soerw";
    fault = strchr(INITIALS, *plan) - INITIALS;
    bytes = strtoul(plan + strcspn(plan, " "), &plan, 10);
    one_in = strtoul(plan, &plan, 10);
    random_state = strtoul(plan, &plan, 10) * 0x9e3779b97f4a7c15;
    most = strtoul(plan, &plan, 10);
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        if (is_the_programs(module->l_name)) {
            redirect(module, DT_JMPREL, DT_PLTRELSZ);
            redirect(module, DT_RELA, DT_RELASZ);
        }
    }
}

__attribute__((destructor)) static void finish(void) {
    fprintf(stderr, "injector: %zu allocations, %zu faults\n", allocations, faults);
}
