/* Whether the runtime can be loaded into a program that is about to be started. Allocates nothing,
 * so it is safe after vfork. */
#pragma once

#include <stdbool.h>

/* Warns by name if the program at `path` (relative to the descriptor `directory`; "" for that
 * descriptor itself) cannot be checked. Returns false if preloading would do it harm. */
bool child_check(int directory, const char *path);

/* The same for a name that is looked up in PATH. */
bool child_check_in_path(const char *name);
