/* Keeps --fast's bound in time: a thread closes its queue before it sleeps. A thread of ours would
 * break `unshare`, and a timer would cut system calls short. A busy server never sleeps, so each
 * function first asks whether the call will. They leave errno alone. */
#pragma once

#include "mode/fast.h"

#include <bits/types/FILE.h>
#include <bits/types/struct_FILE.h>
#include <linux/futex.h>
#include <sys/syscall.h>

/* Not from <stdio.h>, which declares names that the wrappers define with other types. */
extern FILE *stdin;

struct pollfd;

SLOW_PATH void idle_check_files(struct pollfd *files, size_t count);
SLOW_PATH void idle_check_input(int file, bool may_be_nonblocking);
void idle_check_stream(const FILE *stream);
SLOW_PATH void idle_check_wait(bool will_sleep);

/* Before a call that we cannot ask about. */
INLINE void idle_before_wait(bool will_sleep) {
    if (unlikely(fast_has_queue()))
        idle_check_wait(will_sleep);
}

/* Before a poll of these files. */
INLINE void idle_before_poll(struct pollfd *files, size_t count, bool may_sleep) {
    if (unlikely(fast_has_queue()) && may_sleep)
        idle_check_files(files, count);
}

/* Before epoll_wait on `file`. */
INLINE void idle_before_events(int file, bool may_sleep) {
    if (unlikely(fast_has_queue()) && may_sleep)
        idle_check_input(file, false);
}

/* Before a read or an accept. */
INLINE void idle_before_read(int file) {
    if (unlikely(fast_has_queue()))
        idle_check_input(file, true);
}

/* Before stdio reads from `stream`. */
INLINE void idle_before_stream(const FILE *stream) {
    if (unlikely(fast_has_queue()))
        idle_check_stream(stream);
}

/* Before libc's `syscall`, which is how Rust and libstdc++ wait for another thread. */
INLINE void idle_before_syscall(long number, long second) {
    long operation = second & FUTEX_CMD_MASK;
    if (number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET))
        idle_before_wait(true);
}

/* A child starts with nothing queued. */
void idle_before_fork(void);
