#include "finding/debug.h"

struct debug_requests debug_requests;

bool debug_on_finding(const struct finding *finding) {
    (void)finding;
    return false;
}

void debug_stop(void) {}
