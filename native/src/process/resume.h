/* Carries on with a system call that our stopping of the world cut short. */
#pragma once

#include "os/thread.h"

#include <errno.h>

/* Before the call. */
INLINE void resume_begin(void) {
    self.disturbance = UNDISTURBED;
}

/* Whether the call, which failed with `error`, has to be made again. */
INLINE bool resume_is_due(int error) {
    if (likely(error != EINTR || self.disturbance != DISTURBED_EINTR))
        return false;
    /* If this is a handler, the call that it interrupted must not think itself disturbed. */
    self.disturbance = UNDISTURBED;
    return true;
}

/* A socket with a timeout is the one file whose calls the kernel does not restart. Waits for it
 * to be ready for `events`; false, with errno set, if the time runs out or a signal comes. */
bool resume_socket(int socket, short events);

/* After a blocking transfer of `done` bytes was cut short, moves the rest of `parts`, and returns
 * the total. `flags` are those of send or recv. */
struct iovec;
long resume_transfer(int file, short events, const struct iovec *parts, size_t count, int flags,
                     long done);
