/* For --fast: how often each pair of an allocating and a freeing stack has come up. Most bugs free
 * an object along a path that the program seldom takes, so those frees stay exact.
 *
 * A new path takes the runtime lock. Threads race on the counts, which only makes more frees
 * exact. */
#pragma once

#include "trace/depot.h"

/* Counts a free along this path, and says whether its revocation may wait. */
bool free_path_is_ordinary(stack_id allocation, stack_id release);

/* The path has a bug, so it is never ordinary again. */
void free_path_keep_exact(stack_id allocation, stack_id release);
