/* The bug lies at the bottom of a deep recursion, through frames of varying size. */
#include "../bug.h"

#include <alloca.h>

static NOINLINE void descend(int depth) {
    char *scratch = opaque(alloca(depth + 1));
    if (depth == 0) {
        use_after_free();
    } else {
        descend(depth - 1);
    }
    opaque(scratch);
}

int main(void) {
    descend(200);
    return 0;
}
