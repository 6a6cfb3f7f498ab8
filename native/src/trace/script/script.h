/* The stack of an interpreter that the program runs, beside the native one. The interpreter's state
 * is read and never called into. That state may be half made or half freed, so a fault in reading
 * it only ends the reading. Safe in a signal handler. */
#pragma once

#include "trace/depot.h"

#include <link.h>

enum {
    MAX_SCRIPT_FRAMES = 16,
    /* A frame's function and file together. A longer one is left out. */
    SCRIPT_FRAME_TEXT = 1024,
};

/* What a depot entry of KEPT_SCRIPT_FRAME has in place of site ids. */
struct script_frame {
    uint32_t line; /* 0 if it is not known */
    /* The function and then the file, each ending in a NUL. */
    char text[SCRIPT_FRAME_TEXT];
};

/* Another language needs one of these, listed in script.c. */
struct interpreter {
    /* Whether `module` is this interpreter, in a version whose layout is known. Under the lock. */
    bool (*recognise)(const struct link_map *module);
    /* Stores the calling thread's frames, innermost first, and counts them in `*depth` as it goes.
     * Stops at MAX_SCRIPT_FRAMES. It may fault, so it takes no lock but through the depot. */
    void (*walk)(stack_id *frames, volatile size_t *depth);
};

/* A stack has passed through this module for the first time. True once an interpreter is known. */
bool script_look_in(const struct link_map *module);

/* Whether `address` is in the code of the interpreter. */
bool script_interpreter_has(uintptr_t address);

/* `native` together with the calling thread's script frames, or `native` if it has none. */
stack_id script_attach(stack_id native);

/* The id of a frame whose `text` has `length` bytes, NULs included; 0 if there is no room. */
stack_id script_keep_frame(uint32_t line, const char *text, size_t length);

/* Frame `index` of the script's side of a stack, or NULL past its last. */
const struct script_frame *script_frame_at(stack_id stack, size_t index);

/* If this fault was in reading the interpreter's state, makes the thread give that up. */
bool script_recover(ucontext_t *context);
