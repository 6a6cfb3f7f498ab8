/* Where the runtime stops for a debugger. gdb/dangzero_gdb/ is the other side, and debugger/
 * tells it where everything is. Safe in a signal handler. */
#pragma once

#include "finding/finding.h"

enum {
    DEBUG_WATCHES = 64,
    /* Enough for the threads that can be between a fault and their stop. */
    DEBUG_FINDINGS = 16,
    DEBUG_NAME_BYTES = 24,
    DEBUG_GENERATIONS = 8,
};

/* Tells a process from the others of a run in a way that the next run repeats. */
struct lineage {
    /* A hash of the program and its arguments. */
    uint64_t origin;
    /* Which fork of its parent each generation since the exec was, from 1; then zeros. */
    uint16_t births[DEBUG_GENERATIONS];
};

/* A finding, with nothing in it that a core file could lack. */
struct debug_finding {
    struct finding finding;
    /* The thread, by its control block, and the guilty frame. */
    uintptr_t thread, pc, sp;
    char call_name[DEBUG_NAME_BYTES], region[DEBUG_NAME_BYTES], noticed[DEBUG_NAME_BYTES];
};

struct debug_state {
    /* The stop-at fields. Objects are named by the serial number of their allocation. */
    volatile uint64_t stop_at_allocation, stops_at_frees, watched[DEBUG_WATCHES];
    struct lineage lineage;
    char mode[DEBUG_NAME_BYTES];
    uint64_t finding_count;
    struct debug_finding findings[DEBUG_FINDINGS];
};

extern struct debug_state debug_state;

void debug_init(void);
void debug_before_fork(void);
void debug_in_child(void);

/* Keeps the finding where a debugger looks for it. The caller holds the runtime lock. */
void debug_remember(const struct finding *finding);

/* Stops in the debugger, if there is one. True if that happens only when the signal handler has
 * returned to the guilty instruction; `fatal` then ends the process afterwards. */
bool debug_on_finding(const struct finding *finding, bool fatal);

/* The instruction at `pc` is about to be stepped over, and will meet a ghost at `address`. */
void debug_on_step(uintptr_t pc, uintptr_t address);

/* The process is about to die of a signal that is no finding. */
void debug_on_crash(void);

/* True if this fault signal was sent only for the debugger's sake. */
bool debug_on_signal(const siginfo_t *info);

void debug_check_allocation(uintptr_t address);
void debug_check_free(uintptr_t address, uint64_t serial, stack_id stack);

/* The object at `address` was just made. */
INLINE void debug_on_allocation(uintptr_t address, uint64_t serial) {
    if (unlikely(debug_state.stop_at_allocation == serial))
        debug_check_allocation(address);
}

/* The object at `address`, which allocation number `serial` made, is about to be freed. */
INLINE void debug_on_free(uintptr_t address, uint64_t serial, stack_id stack) {
    if (unlikely(debug_state.stops_at_frees))
        debug_check_free(address, serial, stack);
}
