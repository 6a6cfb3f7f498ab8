/* The runtime's one lock. It guards every slow path; allocating and freeing do not take it.
 *
 * A thread may take it again while it holds it, so that any code can report a finding. */
#pragma once

void runtime_lock(void);
void runtime_unlock(void);
