/* The runtime's one lock. It guards every slow path; allocating and freeing do not take it.
 *
 * A thread may take it again while it holds it, so that any code can report a finding. */
#pragma once

#include <stdbool.h>

void runtime_lock(void);
void runtime_unlock(void);

/* False if any thread holds it, this one included. */
bool runtime_try_lock(void);

/* For a thread that does not hold it. False if that takes about so long. */
bool runtime_lock_within(unsigned milliseconds);

/* For a handler that interrupted the holder: the thread gets `signal` when it drops the lock. */
void runtime_raise_at_unlock(int signal);

/* Whether the calling thread holds it. */
bool runtime_lock_is_held(void);
