/* The loader's calls. Those that find or bind symbols judge by their return address who is asking,
 * so their wrappers end in a jump. */
#include "arch/arch.h"
#include "os/symbols.h"
#include "process/other_allocators.h"
#include "run/coverage.h"
#include "trace/site.h"

#include <dlfcn.h>

/* None has more than three arguments. */
#define LOOKS_UP_SYMBOLS(name)                                                                     \
    __attribute__((used)) uintptr_t before_##name(void) {                                          \
        other_allocators_expect_lookups();                                                         \
        return (uintptr_t)NEXT(name);                                                              \
    }                                                                                              \
    ARCH_JUMP_THROUGH(name, before_##name)

LOOKS_UP_SYMBOLS(dlopen);
LOOKS_UP_SYMBOLS(dlmopen);
LOOKS_UP_SYMBOLS(dlsym);
LOOKS_UP_SYMBOLS(dlvsym);

EXPORT int dlclose(void *handle) {
    int result = NEXT(dlclose)(handle);
    if (runtime_is_checking)
        sites_drop_unloaded();
    return result;
}
