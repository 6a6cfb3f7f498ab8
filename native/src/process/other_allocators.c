#include "process/other_allocators.h"

#include "os/lock.h"
#include "os/symbols.h"
#include "process/obstacles.h"
#include "process/operators.h"
#include "run/journal.h"

#define OPERATOR_NEW "_Znwm"

/* jemalloc's and tcmalloc's own calls that take a pointer, which might be one of ours. */
static const char *const PRIVATE_CALLS[] = {"mallocx", "dallocx", "sdallocx",  "rallocx",
                                            "xallocx", "sallocx", "tc_malloc", "tc_free"};

static const char *const DISPLACED[] = {"malloc",
                                        "free",
                                        "calloc",
                                        "realloc",
                                        "reallocarray",
                                        "memalign",
                                        "posix_memalign",
                                        "aligned_alloc",
                                        "valloc",
                                        "pvalloc",
                                        "malloc_usable_size",
                                        "__libc_malloc",
                                        "__libc_free",
                                        "__libc_calloc",
                                        "__libc_realloc",
                                        "__libc_memalign"};

static _Atomic bool in_charge, lookups_expected, displaced;

static const struct link_map *libc(void) {
    return symbols_definer(symbols_executable(), "gnu_get_libc_version");
}

/* A library such as jemalloc, which would have been the allocator without us. */
static const struct link_map *other_allocator(void) {
    const struct link_map *next = symbols_definer(symbols_runtime()->l_next, "malloc");
    return next == libc() ? NULL : next;
}

static bool is_imported(const char *name) {
    for (const struct link_map *module = symbols_executable(); module; module = module->l_next)
        if (!symbols_defined_in(module, "malloc") && symbols_imports(module, name))
            return true;
    return false;
}

const char *other_allocators_find(void) {
    const char *sanitized = obstacle_of_loaded_sanitizer();
    if (sanitized)
        return sanitized;
    if (symbols_definer(symbols_executable(), "malloc") != symbols_runtime())
        return obstacle_reason(OBSTACLE_OWN_MALLOC);
    const struct link_map *other = other_allocator();
    for (size_t i = 0; other && i < COUNT_OF(PRIVATE_CALLS); i++)
        if (symbols_defined_in(other, PRIVATE_CALLS[i]) && is_imported(PRIVATE_CALLS[i]))
            return "it calls jemalloc or tcmalloc by their own names (such as mallocx); build it "
                   "to use the system's malloc";
    return NULL;
}

void other_allocators_take_charge(void) {
    const struct link_map *other = other_allocator();
    if (other && symbols_definer(symbols_runtime()->l_next, OPERATOR_NEW) == other &&
        symbols_imports(symbols_executable(), OPERATOR_NEW))
        journal_warn("objects made with `new` were not checked, as the program's allocator library "
                     "(such as jemalloc) has its own operator new; link without that library");
    operators_take_charge();
    in_charge = true;
    if (lookups_expected)
        other_allocators_expect_lookups();
}

void other_allocators_expect_lookups(void) {
    lookups_expected = true;
    if (!in_charge || displaced)
        return;
    runtime_lock();
    if (!displaced)
        symbols_redirect(libc(), DISPLACED, COUNT_OF(DISPLACED));
    displaced = true;
    runtime_unlock();
}
