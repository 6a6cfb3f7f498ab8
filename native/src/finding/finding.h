/* A detected bug, and what becomes of the process then. Safe in a signal handler; takes the
 * runtime lock. */
#pragma once

#include "finding/kinds.h"
#include "heap/heap.h"
#include "trace/depot.h"

#include <signal.h>

/* All the bytes that a call to libc touches; `bytes` is 0 for any other finding. */
struct extent_of_call {
    uintptr_t start;
    size_t bytes;
    bool is_system;
};

/* For a string that has no terminator in its object. */
#define UNKNOWN_BYTES SIZE_MAX

/* What a delete of the right family said of its object, and the alignment that `new` was given. */
struct mismatch {
    bool is_known;
    size_t size, alignment, new_alignment;
};

struct finding {
    enum finding_kind kind;
    enum access access;
    uintptr_t address;
    /* Their `address` is 0 if there is none. */
    struct object object, overrun_of;
    /* `address` as `overrun_of` would reach it, if that is through another alias. */
    uintptr_t overrun_address;
    struct moment moment;

    /* The program's registers at a fault; or its call into the runtime, with the name of the libc
     * function if it came through a wrapper. */
    const ucontext_t *context;
    const siginfo_t *signal;
    const uintptr_t *call_frame;
    const char *call_name;
    struct extent_of_call libc_call;
    struct mismatch mismatch;

    /* As in docs/journal.md; NULL or 0 where they do not apply. */
    const char *region, *noticed, *leak_kind;
    size_t count, bytes, indirect_bytes;
    bool absorbed, from_canary;
};

/* This thread, now. */
struct moment finding_moment(stack_id stack);

/* Records the finding and ends the process. It returns with --keep-going, and for a leak or a bug
 * that was absorbed. */
void finding_report(const struct finding *finding);

/* Between these two, this thread's findings do not end the process. The second says whether one
 * would have. */
void finding_put_off_end(void);
bool finding_end_was_put_off(void);

/* Ends the process as a finding does. */
_Noreturn void finding_end_process(void);

/* Reports a free of what is no live object, as a double or an invalid one. */
NOINLINE void finding_bad_free(uintptr_t address, struct call call);

/* The same for one that has done no harm, so the process goes on. */
void finding_absorb_bad_free(uintptr_t address, struct call call);

/* Reports a use after free if libc's `name` gave the kernel `address`, and it is in a freed
 * object. */
bool finding_check_argument(uintptr_t address, const char *name, struct call call);

/* Notes where the program crashed by itself. */
void finding_note_crash(const siginfo_t *info, const ucontext_t *context);
