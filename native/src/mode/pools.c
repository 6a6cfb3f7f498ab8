#include "mode/pools.h"

#include "finding/finding.h"
#include "heap/pool_chunk.h"
#include "mode/mode.h"
#include "os/lock.h"
#include "run/coverage.h"
#include "run/options.h"

#include <string.h>

/* The mode as it was before there was a pool. */
static struct mode underlying;

static const struct pool_chunk *find_chunk(uintptr_t address, struct object *object) {
    return heap_find(address, object) && object->record && object_reaches(object, address)
               ? pool_chunk_of(object->address, object->allocation.serial)
               : NULL;
}

/* A chunk is not the heap's to free. */
static bool is_misdirected(uintptr_t address, struct call call) {
    struct object object;
    if (likely(!find_chunk(address, &object)))
        return false;
    finding_bad_free(address, call);
    return true;
}

static void release_unless_lent(uintptr_t address, struct call call) {
    if (!is_misdirected(address, call))
        underlying.release(address, call);
}

static void *resize_unless_lent(uintptr_t address, size_t size, struct call call) {
    if (!is_misdirected(address, call))
        return underlying.resize(address, size, call);
    void *fresh = underlying.allocate(size, GRANULE, call);
    return fresh ? memcpy(fresh, (void *)address, lesser(size, underlying.size_of(address))) : NULL;
}

/* A program without pools never pays for these checks. */
static void watch_frees(void) {
    if (underlying.release)
        return;
    underlying = mode;
    atomic_thread_fence(memory_order_release);
    mode.release = release_unless_lent;
    mode.resize = resize_unless_lent;
}

static bool can_protect(void) {
    return runtime_is_checking && self.phase == THREAD_READY && strcmp(options.mode, "detect") == 0;
}

/* The pool may have promised any alignment that the chunk has, within reason. */
static size_t alignment_of(uintptr_t chunk, size_t size) {
    size_t alignment = chunk & -chunk;
    return greater(alignment <= size ? alignment : lesser(alignment, PAGE), GRANULE);
}

static bool note_chunk(uintptr_t address, uintptr_t pool, uintptr_t chunk) {
    struct object object;
    if (!heap_find(address, &object) || !object.record)
        return false;
    runtime_lock();
    watch_frees();
    bool opened = pool_chunk_open(
        address,
        (struct pool_chunk){.pool = pool, .address = chunk, .serial = object.allocation.serial});
    runtime_unlock();
    return opened;
}

uintptr_t pool_lend(uintptr_t pool, uintptr_t chunk, size_t size, struct call call) {
    if (!chunk || size > PTRDIFF_MAX || !can_protect())
        return chunk;
    self.phase = THREAD_BUSY;
    uintptr_t address = (uintptr_t)mode.allocate(size, alignment_of(chunk, size), call);
    bool lent = address && note_chunk(address, pool, chunk);
    if (address && !lent)
        mode.release(address, call);
    self.phase = THREAD_READY;
    return lent ? (uintptr_t)memcpy((void *)address, (const void *)chunk, size) : chunk;
}

/* In a signal handler that interrupted the allocator, the object stays out until its pool ends. */
static void end_stand_in(uintptr_t address, struct call call) {
    enum thread_phase phase = self.phase;
    if (phase == THREAD_BUSY)
        return;
    self.phase = THREAD_BUSY;
    pool_chunk_close(address);
    underlying.release(address, call);
    self.phase = phase;
}

/* With the lock, so that of two threads that return one object, the second finds it freed. */
uintptr_t pool_take_back(uintptr_t pool, uintptr_t address, struct call call) {
    if (!underlying.release)
        return address;

    runtime_lock();
    struct object object;
    const struct pool_chunk *entry = find_chunk(address, &object);
    uintptr_t chunk = 0;
    if (!entry || entry->pool != pool) {
        chunk = address;
    } else if (object.freed || object.address != address) {
        finding_bad_free(address, call);
    } else {
        chunk = (uintptr_t)memcpy((void *)entry->address, (const void *)object.bytes, object.size);
        end_stand_in(address, call);
    }
    runtime_unlock();
    return chunk;
}

static void revoke_one(uintptr_t address, void *call) {
    struct object object;
    if (heap_find(address, &object))
        end_stand_in(object.address, *(struct call *)call);
}

void pool_revoke_all(uintptr_t pool, struct call call) {
    if (!underlying.release)
        return;

    runtime_lock();
    pool_chunks_each(pool, revoke_one, &call);
    runtime_unlock();
}
