/* dangzero.h: lets dangzero see the chunks of a custom allocator (a slab, an arena, a free list).
 *
 *   void *dangzero_pool_alloc(const void *pool, void *chunk, size_t size);
 *       Call it last when handing out a chunk, and hand out what it returns: an object of `size`
 *       bytes with the chunk's contents and alignment. NULL gives NULL.
 *
 *   void *dangzero_pool_free(const void *pool, void *object);
 *       Call it first when an object comes back. It revokes the object, and returns the chunk with
 *       the object's contents. NULL gives NULL, and so does a bad free under --keep-going.
 *
 *   void dangzero_pool_free_all(const void *pool);
 *       Revokes every object that is out, when the pool is reset or destroyed. Their chunks keep
 *       the contents that they had when they were handed out.
 *
 * `pool` is any address that names the pool. All three are thread-safe. They are macros, so that
 * they add no frame to a stack, and evaluate each argument once.
 *
 * Without dangzero the first two return their second argument and the third does nothing; there is
 * nothing to link. With DANGZERO_DISABLE defined they compile to that. Copy this file freely: it is
 * under the MIT licence, and works with every later version of dangzero. */
#ifndef DANGZERO_H
#define DANGZERO_H

#include <stddef.h>

/* Names that end in an underscore are not for programs to use. */

static __inline void *dangzero_inert_alloc_(const void *pool, void *chunk, size_t size) {
    (void)pool;
    (void)size;
    return chunk;
}

static __inline void *dangzero_inert_free_(const void *pool, void *object) {
    (void)pool;
    return object;
}

static __inline void dangzero_inert_free_all_(const void *pool) {
    (void)pool;
}

/* The runtime exports one of these as dangzero_pool_calls_1. */
struct dangzero_pool_calls_ {
    void *(*alloc_)(const void *pool, void *chunk, size_t size);
    void *(*free_)(const void *pool, void *object);
    void (*free_all_)(const void *pool);
};

#if defined(DANGZERO_DISABLE) || !defined(__linux__) || !defined(__x86_64__) || !defined(__GNUC__)

#define DANGZERO_POOL_CALL_(name) dangzero_inert_##name

#else

#include <dlfcn.h>
#include <errno.h>

/* A weak symbol would not do: in a program that is not PIE, the linker settles it as absent. */
static __inline const struct dangzero_pool_calls_ *dangzero_look_up_(void) {
    static const struct dangzero_pool_calls_ inert = {dangzero_inert_alloc_, dangzero_inert_free_,
                                                      dangzero_inert_free_all_};
    static void *everywhere; /* RTLD_DEFAULT, which a strict -std hides */
    int saved_errno = errno;
    void *calls = dlsym(everywhere, "dangzero_pool_calls_1");
    if (!calls)
        (void)dlerror();
    errno = saved_errno;
#ifdef __cplusplus
    return calls ? static_cast<const dangzero_pool_calls_ *>(calls) : &inert;
#else
    return calls ? (const struct dangzero_pool_calls_ *)calls : &inert;
#endif
}

static __inline const struct dangzero_pool_calls_ *dangzero_calls_(void) {
    static const struct dangzero_pool_calls_ *known;
    const struct dangzero_pool_calls_ *calls = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!calls) {
        calls = dangzero_look_up_();
        __atomic_store_n(&known, calls, __ATOMIC_RELAXED);
    }
    return calls;
}

#define DANGZERO_POOL_CALL_(name) dangzero_calls_()->name

#endif

#define dangzero_pool_alloc(pool, chunk, size) (DANGZERO_POOL_CALL_(alloc_)(pool, chunk, size))
#define dangzero_pool_free(pool, object) (DANGZERO_POOL_CALL_(free_)(pool, object))
#define dangzero_pool_free_all(pool) (DANGZERO_POOL_CALL_(free_all_)(pool))

#endif
