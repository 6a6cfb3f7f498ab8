/* Gives a child a heap of its own, as of the same instant as the rest of its memory.
 *
 * fork_prepare runs last before the system call, and one of the others first after it. */
#pragma once

void fork_init(void);

void fork_prepare(void);
void fork_in_parent(void);
void fork_in_child(void);

/* The same for libc's fork, which takes the lock of the list of streams after its handlers. */
void fork_prepare_libc(void);
void fork_in_parent_libc(void);
void fork_in_child_libc(void);

/* Runs a function that forks, on another stack if this one is a heap object: the child has no heap
 * at first. */
void fork_run_off_heap(void (*function)(void *), void *argument);
