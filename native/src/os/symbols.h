/* Looks up dynamic symbols by reading the loader's tables. Unlike dlsym it takes no lock, allocates
 * nothing and leaves dlerror alone, so it works before start-up and in a signal handler. */
#pragma once

#include "base/base.h"

#include <link.h>

/* The loader's entries for the executable, which is the first, and for libdangzero.so. */
const struct link_map *symbols_executable(void);
const struct link_map *symbols_runtime(void);

/* The default version of `name` as `module` defines it, or NULL. */
Elf64_Sym *symbols_defined_in(const struct link_map *module, const char *name);

/* The first module, from `module` on, that defines `name`, or NULL. */
const struct link_map *symbols_definer(const struct link_map *module, const char *name);

bool symbols_imports(const struct link_map *module, const char *name);

/* Whether it imports a name that starts so. */
bool symbols_imports_any(const struct link_map *module, const char *prefix);

/* Whether any of its names is mangled as C++'s are. */
bool symbols_mention_cxx(const struct link_map *module);

/* Empty if it has none. */
const char *symbols_soname(const struct link_map *module);

/* These two change what later lookups find, by rewriting a library's symbol table: its definitions
 * become the runtime's, or the runtime's are no longer seen. False if that is not allowed. */
bool symbols_redirect(const struct link_map *module, const char *const *names, size_t count);
bool symbols_withdraw(const char *const *names, size_t count);

/* What `name` would be without the runtime, or NULL. */
void *symbols_next(const char *name);

/* The function that a wrapper of the same name stands in front of. */
#define NEXT_AS(type, name)                                                                        \
    ({                                                                                             \
        static void *next;                                                                         \
        if (unlikely(!next))                                                                       \
            next = symbols_next(name);                                                             \
        (type) next;                                                                               \
    })
#define NEXT(function) NEXT_AS(__typeof__(&(function)), #function)
