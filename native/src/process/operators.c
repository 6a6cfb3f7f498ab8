#include "process/operators.h"

#include "finding/mismatch.h"
#include "os/lock.h"
#include "os/symbols.h"
#include "run/options.h"
#include "trace/module.h"

#include <string.h>

static const char *const NAMES[OPERATOR_COUNT] = {
#define X(symbol, ...) #symbol,
    NEW_OPERATORS(X) DELETE_OPERATORS(X)
#undef X
};

enum definer {
    DEFINES_NONE,
    IS_LIBSTDCXX,
    IS_LIBCXX,
    REPLACEMENT
};

static operator_function *originals[OPERATOR_COUNT];
/* What all the definers so far have been. Two different C++ libraries replace each other. */
static enum definer definers;
static bool is_started, came_with_program, are_withdrawn;
static const struct link_map *last_seen;

operator_function *operators_original(enum operator_id id) {
    return likely(originals[id]) ? originals[id] : (operator_function *)symbols_next(NAMES[id]);
}

static enum definer classify(const struct link_map *module) {
    size_t id = 0;
    while (id < OPERATOR_COUNT && !symbols_defined_in(module, NAMES[id]))
        id++;
    if (id == OPERATOR_COUNT || module == symbols_runtime())
        return DEFINES_NONE;
    enum cxx_library library = operators_library_of(module);
    return library == LIBSTDCXX ? IS_LIBSTDCXX : library == LIBCXX ? IS_LIBCXX : REPLACEMENT;
}

/* True if the module is a C++ library, and so far the only kind of definer. */
static bool note(const struct link_map *module) {
    enum definer definer = classify(module);
    if (definer != DEFINES_NONE)
        definers = definers == DEFINES_NONE || definers == definer ? definer : REPLACEMENT;
    last_seen = module;
    return definer != DEFINES_NONE && definers != REPLACEMENT;
}

static bool is_detecting(void) {
    return strcmp(options.mode, "detect") == 0;
}

static void decide(void) {
    operators_are_ours = definers != DEFINES_NONE && definers != REPLACEMENT && is_detecting();
}

void operators_take_charge(void) {
    for (const struct link_map *module = symbols_executable(); module; module = module->l_next)
        note(module);
    came_with_program = definers != DEFINES_NONE;
    for (size_t id = 0; came_with_program && id < OPERATOR_COUNT; id++)
        originals[id] = (operator_function *)symbols_next(NAMES[id]);
    is_started = true;
    decide();
}

static void adopt(const struct link_map *library) {
    for (size_t id = 0; id < OPERATOR_COUNT; id++) {
        const Elf64_Sym *symbol = symbols_defined_in(library, NAMES[id]);
        uintptr_t address = symbol ? library->l_addr + symbol->st_value : 0;
        if (address && !module_is_runtime(address))
            originals[id] = (operator_function *)address;
    }
    if (!symbols_redirect(library, NAMES, OPERATOR_COUNT))
        definers = REPLACEMENT;
}

/* A library that is loaded with RTLD_DEEPBIND looks in its own C++ library first. */
static void adopt_programs_library(void) {
    static bool is_done;
    for (const struct link_map *module = symbols_executable();
         !is_done && operators_are_ours && module; module = module->l_next)
        if (classify(module) == definers)
            adopt(module);
    is_done = true;
}

static void see_new_modules(void) {
    const struct link_map *module = symbols_executable();
    while (module && module != last_seen)
        module = module->l_next;
    for (module = module ? module->l_next : symbols_executable(); module; module = module->l_next)
        if (note(module) && is_detecting())
            adopt(module);
    if (definers != DEFINES_NONE && !are_withdrawn)
        are_withdrawn = symbols_withdraw(NAMES, OPERATOR_COUNT);
}

void operators_see_loading(uintptr_t caller) {
    const struct link_map *module = module_link_map(caller);
    if (!is_started || !module || module->l_addr != _r_debug.r_ldbase)
        return;
    runtime_lock();
    if (came_with_program)
        adopt_programs_library();
    else
        see_new_modules();
    decide();
    runtime_unlock();
}
