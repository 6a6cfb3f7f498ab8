#include "process/allocator.h"

#include "heap/aliased/alias.h"
#include "heap/plain/plain.h"
#include "heap/spare/spare.h"
#include "mode/fast.h"
#include "os/disposition.h"
#include "os/thread_table.h"
#include "process/start.h"
#include "run/coverage.h"
#include "run/journal.h"

#include <pthread.h>
#include <string.h>

static pthread_key_t exit_key;

static void give_up_caches(void) {
    fast_close_queue();
    alias_thread_exit();
    plain_thread_exit();
    coverage_flush();
}

static void on_thread_exit(void *unused) {
    (void)unused;
    self.phase = THREAD_BUSY;
    give_up_caches();
    thread_table_leave();
    thread_deinit();
    self.phase = THREAD_EXITED;
}

void object_enter_thread(void) {
    static bool started;
    if (likely(self.phase != THREAD_NEW))
        return;
    self.phase = THREAD_BUSY;
    /* libc allocates before it creates a thread, so the first call has no rival. */
    if (!started) {
        started = true;
        if (runtime_start())
            pthread_key_create(&exit_key, on_thread_exit);
    }
    if (runtime_is_checking) {
        thread_init();
        thread_table_enter(NULL);
        coverage_choose_stripe();
        disposition_enter_thread();
        pthread_setspecific(exit_key, &self);
    }
    self.phase = THREAD_READY;
}

/* Returns the phase to go back to. THREAD_BUSY means that the mode may not be called. */
static enum thread_phase enter(void) {
    object_enter_thread();
    enum thread_phase phase = self.phase;
    self.phase = THREAD_BUSY;
    return phase;
}

static void leave(enum thread_phase phase) {
    if (unlikely(phase == THREAD_EXITED))
        give_up_caches();
    self.phase = phase;
}

static void *allocate_reentered(size_t size, size_t alignment) {
    if (runtime_is_checking)
        WARN_ONCE("some objects went unprotected, as they were allocated by a signal handler "
                  "that interrupted malloc or free; that is not safe with glibc either");
    coverage_count_unprotected();
    return spare_allocate(size, alignment);
}

void *object_allocate_slowly(size_t size, size_t alignment, struct call call) {
    enum thread_phase phase = enter();
    void *object = phase == THREAD_BUSY ? allocate_reentered(size, alignment)
                                        : mode.allocate(size, alignment, call);
    leave(phase);
    return object;
}

/* What a signal handler frees while it interrupts the allocator stays allocated. */
void object_release_slowly(uintptr_t address, struct call call) {
    enum thread_phase phase = enter();
    if (spare_owns(address))
        spare_release(address);
    else if (phase != THREAD_BUSY)
        mode.release(address, call);
    leave(phase);
}

size_t object_size(uintptr_t address) {
    object_enter_thread();
    return spare_owns(address) ? spare_size(address) : mode.size_of(address);
}

void *object_resize(uintptr_t address, size_t size, struct call call) {
    if (unlikely(self.phase == THREAD_BUSY || spare_owns(address))) {
        void *fresh = object_allocate(size, GRANULE, call);
        if (fresh) {
            memcpy(fresh, (const void *)address, lesser(size, object_size(address)));
            object_release(address, call);
        }
        return fresh;
    }
    enum thread_phase phase = enter();
    void *fresh = mode.resize(address, size, call);
    leave(phase);
    return fresh;
}
