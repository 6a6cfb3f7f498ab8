/* A library whose constructor, which runs before the runtime's, has the whole bug. */
#include "../bug.h"

__attribute__((constructor)) static void start(void) {
    use_after_free();
}
