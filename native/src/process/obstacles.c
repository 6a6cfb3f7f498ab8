#include "process/obstacles.h"

#include "base/text.h"
#include "os/lock.h"
#include "os/symbols.h"

#include <string.h>

static const char *const REASONS[] = {
#define OBSTACLE(id, what, cure) [OBSTACLE_##id] = "it " what "; " cure,
#define SANITIZER(short_name, name)
#define LOADER(id, part)
#include "schema/obstacles.def"
#undef OBSTACLE
#undef SANITIZER
};

static const struct sanitizer {
    const char *name, *gcc_library, *clang_library, *symbol;
} SANITIZERS[] = {
#define OBSTACLE(id, what, cure)
#define SANITIZER(short_name, name)                                                                \
    {name, "lib" short_name ".so", "libclang_rt." short_name, "__" short_name "_init"},
#include "schema/obstacles.def"
#undef SANITIZER
#undef LOADER
};

const char *obstacle_reason(enum obstacle_id id) {
    return REASONS[id];
}

const char *obstacle_of_loader(const char *path) {
#define SANITIZER(short_name, name)
#define LOADER(id, part)                                                                           \
    if (strstr(path, part))                                                                        \
        return REASONS[OBSTACLE_##id];
#include "schema/obstacles.def"
    return NULL;
}

static const char *reason_of(const struct sanitizer *sanitizer) {
    static char reasons[COUNT_OF(SANITIZERS)][128];
    size_t index = sanitizer - SANITIZERS;
    runtime_lock();
    if (!*reasons[index])
        text_add(&TEXT_IN(reasons[index]), REASONS[OBSTACLE_SANITIZED], sanitizer->name);
    runtime_unlock();
    return reasons[index];
}

const char *obstacle_of_library(const char *name) {
    for (size_t i = 0; i < COUNT_OF(SANITIZERS); i++)
        if (strstr(name, SANITIZERS[i].gcc_library) || strstr(name, SANITIZERS[i].clang_library))
            return reason_of(&SANITIZERS[i]);
    return NULL;
}

const char *obstacle_of_loaded_sanitizer(void) {
    for (size_t i = 0; i < COUNT_OF(SANITIZERS); i++)
        if (symbols_definer(symbols_executable(), SANITIZERS[i].symbol))
            return reason_of(&SANITIZERS[i]);
    return NULL;
}
