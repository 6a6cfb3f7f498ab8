/* The way into the allocator, safe at any time: before start-up, on a thread that is new or
 * ending, and from a signal handler that interrupted it. The arguments are as in struct mode. */
#pragma once

#include "heap/spare/spare.h"
#include "mode/mode.h"
#include "mode/protected.h"
#include "os/thread.h"

SLOW_PATH void *object_allocate_slowly(size_t size, size_t alignment, struct call call);
SLOW_PATH void object_release_slowly(uintptr_t address, struct call call);

/* These two name the default mode, so that the usual entry points can have it inline. */
INLINE void *object_allocate(size_t size, size_t alignment, struct call call) {
    if (unlikely(self.phase != THREAD_READY))
        return object_allocate_slowly(size, alignment, call);
    self.phase = THREAD_BUSY;
    void *object = mode.allocate == protected_allocate ? protected_allocate(size, alignment, call)
                                                       : mode.allocate(size, alignment, call);
    self.phase = THREAD_READY;
    return object;
}

INLINE void object_release(uintptr_t address, struct call call) {
    if (unlikely(self.phase != THREAD_READY || spare_may_own(address))) {
        object_release_slowly(address, call);
        return;
    }
    self.phase = THREAD_BUSY;
    if (mode.release == protected_release)
        protected_release(address, call);
    else
        mode.release(address, call);
    self.phase = THREAD_READY;
}

NOINLINE void *object_resize(uintptr_t address, size_t size, struct call call);
size_t object_size(uintptr_t address);

/* Starts the runtime, and its part in this thread, if that has not happened yet. */
void object_enter_thread(void);
