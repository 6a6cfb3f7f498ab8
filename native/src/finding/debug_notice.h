/* How the runtime speaks to the GDB extension: it calls an empty function on which the extension
 * keeps a breakpoint. Safe in a signal handler. */
#pragma once

#include "base/base.h"

#include <signal.h>

#define NOTICES(X)                                                                                 \
    X(START, "start")                                                                              \
    X(FAULT, "fault") /* a finding, whose signal comes again at the guilty instruction */          \
    X(CALL, "call")   /* a finding in this call */                                                 \
    X(CRASH, "crash")                                                                              \
    X(ALLOCATION, "allocation")                                                                    \
    X(FREE, "free")                                                                                \
    X(STEP, "step")       /* --keep-going is about to run one instruction */                       \
    X(SUMMONS, "summons") /* a process that is not traced has something to show */

enum notice_kind {
#define X(id, name) NOTICE_##id,
    NOTICES(X)
#undef X
};

struct notice {
    enum notice_kind kind;
    /* Of a free: the stack, the object, and the allocations made so far. Of a step: no stack, the
     * instruction, and the word that it is about to meet. */
    uint32_t stack;
    uintptr_t address;
    uint64_t serial;
    /* Set by the extension. */
    volatile bool answered;
};

/* In si_errno of the fault signals that we send ourselves. */
enum signal_mark {
    MARK_GO_ON = 0x647a11,
    MARK_END,
    MARK_SUMMONS
};

/* True if the extension heard it. */
bool notice_give(struct notice notice);

/* The same, but if the extension watches another process of the run, has it attach to this one. */
bool notice_insist(struct notice notice);

/* In the watched process, on a signal with MARK_SUMMONS. */
void notice_relay_summons(void);

/* Stops a debugger that lacks the extension. Harmless under any other tracer. */
void notice_trap_if_traced(void);
