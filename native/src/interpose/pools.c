/* What dangzero.h looks up. Programs are built against this for ever: add another table rather
 * than change it. */
#include "mode/pools.h"

#define DANGZERO_DISABLE
#include "dangzero.h"
#include "process/allocator.h"

static void *pool_alloc(const void *pool, void *chunk, size_t size) {
    object_enter_thread();
    uintptr_t object =
        pool_lend((uintptr_t)pool, (uintptr_t)chunk, size, THIS_CALL(ENTRY_POOL_ALLOC));
    NO_TAIL_CALL();
    return (void *)object;
}

static void *pool_free(const void *pool, void *object) {
    object_enter_thread();
    uintptr_t chunk =
        pool_take_back((uintptr_t)pool, (uintptr_t)object, THIS_CALL(ENTRY_POOL_FREE));
    NO_TAIL_CALL();
    return (void *)chunk;
}

static void pool_free_all(const void *pool) {
    object_enter_thread();
    pool_revoke_all((uintptr_t)pool, THIS_CALL(ENTRY_POOL_FREE_ALL));
    NO_TAIL_CALL();
}

EXPORT const struct dangzero_pool_calls_ dangzero_pool_calls_1 = {pool_alloc, pool_free,
                                                                  pool_free_all};
