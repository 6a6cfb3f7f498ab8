/* The programs and libraries that stacks have passed through. One that is unloaded stays in the
 * list, so that old stacks still resolve. The caller holds the runtime lock. */
#pragma once

#include "trace/frame_rule.h"

#include <link.h>

enum {
    NO_MODULE = 0,
    MAX_MODULES = UINT16_MAX
};

struct module {
    uintptr_t bias;
    /* An address inside it, and the loader's entry: together they tell if it is still there. */
    uintptr_t inside;
    const struct link_map *link_map;
    bool unloaded;
    char build_id[2 * 32 + 1]; /* hex; empty if there is none */
    char path[1024];
};

/* The module that holds `address`, added to the list if need be, or NO_MODULE. */
uint16_t module_of(uintptr_t address);

const struct module *module_get(uint16_t id);

/* Marks the modules that are no longer loaded, and says whether there were any. */
bool modules_find_unloaded(void);

/* The loader's entry for the module that holds `address`, or NULL. Needs no lock. */
const struct link_map *module_link_map(uintptr_t address);

/* Whether `address` is in libdangzero.so. Needs no lock. */
bool module_is_runtime(uintptr_t address);

/* Those of the module that holds `address`. Needs no lock. */
struct unwind_tables module_unwind_tables(uintptr_t address);
