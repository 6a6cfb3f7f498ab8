/* Who this process is, noted at start-up: programs overwrite their arguments, and lose /proc. */
#pragma once

#include "base/base.h"

#include <limits.h>

struct process {
    long pid;
    /* Objects with a serial number up to this were allocated before the fork that made it. */
    uint64_t inherited_objects;
    char program[PATH_MAX];
    /* The arguments as members of a JSON array; a very long command line is cut. */
    char command[8 * KIB];
    /* The program and the start of its arguments, for people. */
    char summary[256];
};

extern struct process process;

/* Returns the environment. Works before libc has set itself up. */
char **process_init(void);

/* The caller's pid, which in the child of a vfork is not `process.pid`. */
int64_t process_id(void);

/* False in the child of a vfork, which borrows its parent's memory. */
bool process_owns_memory(void);
