/* What a debugger sees of the runtime, and how it asks the runtime to stop. */
#pragma once

#include "finding/finding.h"

/* Written by the debugger. Objects are named by the serial number of their allocation. */
struct debug_requests {
    volatile uint64_t stop_at_allocation, stop_at_free;
};

extern struct debug_requests debug_requests;

/* Called with the runtime lock once a finding is recorded. True if the process is to go on, which
 * after a fault means that the instruction faults again. */
bool debug_on_finding(const struct finding *finding);

void debug_stop(void);

/* The object at `address` was just made, or is about to be freed. */
INLINE void debug_on_allocation(uintptr_t address, uint64_t serial) {
    (void)address;
    if (unlikely(debug_requests.stop_at_allocation == serial))
        debug_stop();
}

INLINE void debug_on_free(uintptr_t address, uint64_t serial) {
    (void)address;
    if (unlikely(debug_requests.stop_at_free == serial))
        debug_stop();
}
