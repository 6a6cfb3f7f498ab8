/* The process's threads as the kernel sees them, from /proc. Safe in a signal handler. */
#pragma once

#include "base/base.h"

/* Visits each thread's id while `visit` returns true. False if that ended it, or if the list
 * could not be read. The caller holds the runtime lock. */
bool tasks_each(bool (*visit)(int tid));

/* False for a thread that has ended, and for the kernel's own workers (io_uring). */
bool tasks_runs_program(int tid);

bool tasks_is_asleep(int tid);
