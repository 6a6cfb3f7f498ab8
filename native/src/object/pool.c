#include "object/pool.h"

#include "finding/finding.h"
#include "heap/loan.h"
#include "object/object.h"
#include "object/start.h"
#include "os/lock.h"
#include "os/options.h"

#include <string.h>

/* The mode's own policy, once there is a pool. */
static struct policy mode;

static const struct loan *find_loan(uintptr_t address, struct object *object) {
    return census_find(address, object) && object->record && object_reaches(object, address)
               ? loan_of(object->address, object->allocation.serial)
               : NULL;
}

/* A chunk is not the heap's to free. */
static bool is_misdirected(uintptr_t address, struct call call) {
    struct object object;
    if (likely(!find_loan(address, &object)))
        return false;
    finding_bad_free(address, call);
    return true;
}

static void release_unless_lent(uintptr_t address, struct call call) {
    if (!is_misdirected(address, call))
        mode.release(address, call);
}

static void *resize_unless_lent(uintptr_t address, size_t size, struct call call) {
    if (!is_misdirected(address, call))
        return mode.resize(address, size, call);
    void *fresh = mode.allocate(size, GRANULE, call);
    return fresh ? memcpy(fresh, (void *)address, lesser(size, mode.size_of(address))) : NULL;
}

/* A program without pools never pays for these checks. */
static void watch_frees(void) {
    if (mode.release)
        return;
    mode = policy;
    atomic_thread_fence(memory_order_release);
    policy.release = release_unless_lent;
    policy.resize = resize_unless_lent;
}

static bool can_protect(void) {
    object_enter_thread();
    return runtime_is_checking && self.phase == THREAD_READY && strcmp(options.mode, "detect") == 0;
}

/* The pool may have promised any alignment that the chunk has, within reason. */
static size_t alignment_of(uintptr_t chunk, size_t size) {
    size_t alignment = chunk & -chunk;
    return greater(alignment <= size ? alignment : lesser(alignment, PAGE), GRANULE);
}

static bool open_loan(uintptr_t address, uintptr_t pool, uintptr_t chunk) {
    struct object object;
    if (!census_find(address, &object) || !object.record)
        return false;
    runtime_lock();
    watch_frees();
    bool opened = loan_open(
        address, (struct loan){.pool = pool, .chunk = chunk, .serial = object.allocation.serial});
    runtime_unlock();
    return opened;
}

uintptr_t pool_lend(uintptr_t pool, uintptr_t chunk, size_t size, struct call call) {
    if (!chunk || size > PTRDIFF_MAX || !can_protect())
        return chunk;
    self.phase = THREAD_BUSY;
    uintptr_t address = (uintptr_t)policy.allocate(size, alignment_of(chunk, size), call);
    bool lent = address && open_loan(address, pool, chunk);
    if (address && !lent)
        policy.release(address, call);
    self.phase = THREAD_READY;
    return lent ? (uintptr_t)memcpy((void *)address, (const void *)chunk, size) : chunk;
}

/* In a signal handler that interrupted the allocator, the object stays out until its pool ends. */
static void end_loan(uintptr_t address, struct call call) {
    enum thread_phase phase = self.phase;
    if (phase == THREAD_BUSY)
        return;
    self.phase = THREAD_BUSY;
    loan_close(address);
    mode.release(address, call);
    self.phase = phase;
}

/* With the lock, so that of two threads that return one object, the second finds it freed. */
uintptr_t pool_take_back(uintptr_t pool, uintptr_t address, struct call call) {
    if (!mode.release)
        return address;
    object_enter_thread();
    runtime_lock();
    struct object object;
    const struct loan *loan = find_loan(address, &object);
    uintptr_t chunk = 0;
    if (!loan || loan->pool != pool) {
        chunk = address;
    } else if (object.freed || object.address != address) {
        finding_bad_free(address, call);
    } else {
        chunk = (uintptr_t)memcpy((void *)loan->chunk, (const void *)object.bytes, object.size);
        end_loan(address, call);
    }
    runtime_unlock();
    return chunk;
}

static void revoke_one(uintptr_t address, void *call) {
    struct object object;
    if (census_find(address, &object))
        end_loan(object.address, *(struct call *)call);
}

void pool_revoke_all(uintptr_t pool, struct call call) {
    if (!mode.release)
        return;
    object_enter_thread();
    runtime_lock();
    loans_each(pool, revoke_one, &call);
    runtime_unlock();
}
