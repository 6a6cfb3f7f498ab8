/* Stops every other thread, for a scan or a fork. The caller holds the runtime lock.
 *
 * A stopped thread may hold any of libc's locks, so take none until the world runs again. */
#pragma once

#include "base/base.h"

#include <ucontext.h>

/* glibc's own signal for setuid. A program cannot block it, wait for it or handle it through
 * libc, and debuggers pass it in silence. */
enum {
    STOP_SIGNAL = 33
};

struct parked_thread {
    _Atomic int state;
    int tid;
    uint32_t number;
    /* NULL if the thread ended before it could be stopped. */
    const ucontext_t *context;
    /* An address in its thread-local storage. */
    uintptr_t storage;
};

/* False if some thread could not be stopped; they all run then. */
bool world_stop(void);
void world_resume(void);
bool world_is_stopped(void);

/* The stopped threads. */
const struct parked_thread *world_threads(size_t *count);

/* For a caller that has to run libc's code in the stopped world. If that code waits for a lock,
 * `rescue` is called from a signal handler, to let the lock's owner run. NULL turns it off. */
void world_on_deadlock(void (*rescue)(void));

/* From now on calls `tick` in a signal handler, each time the process has used so much more CPU
 * time (less than a second). It ends at fork and exec. */
void world_tick(void (*tick)(void), long interval_ns);
void world_end_ticks(void);

/* The process should be dead already: from now on, wait only a second for a thread to stop. */
void world_hurry(void);

/* In a forked child, where the other threads do not exist. */
void world_forget(void);
