/* Whether the runtime can be loaded into a program that is about to be started. Allocates nothing,
 * so it is safe after vfork. */
#pragma once

#include <stdbool.h>

enum prospect {
    CHILD_ABSENT, /* there is no such program */
    CHILD_CHECKABLE,
    CHILD_UNKNOWN,       /* its file cannot be read, so only its signing in will tell */
    CHILD_NAMED,         /* the journal now says that it goes unchecked */
    CHILD_SHUNS_RUNTIME, /* the same, and preloading would do it harm */
};

/* Judges the program at `path`, relative to the descriptor `directory`; "" is that descriptor. */
enum prospect child_check(int directory, const char *path);

/* The same for a name that is looked up in PATH. */
enum prospect child_check_in_path(const char *name);

/* For a program whose environment names another run's journal. */
enum prospect child_has_own_run(const char *path);
