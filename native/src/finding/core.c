#include "finding/core.h"

const char *core_write(const struct finding *finding) {
    (void)finding;
    return NULL;
}
