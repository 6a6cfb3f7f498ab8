/* The malloc family: argument checks and errno as in glibc, then one call inward. */
#include "finding/mismatch.h"
#include "heap/shared.h"
#include "process/allocator.h"
#include "process/operators.h"

#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>

INLINE void *fail(int error) {
    errno = error;
    return NULL;
}

INLINE void *allocate(size_t size, size_t alignment, struct call call) {
    void *object = likely(size <= PTRDIFF_MAX) ? object_allocate(size, alignment, call) : NULL;
    return likely(object) ? object : fail(ENOMEM);
}

/* glibc rounds an alignment up to a power of two. */
INLINE void *allocate_aligned(size_t alignment, size_t size, struct call call) {
    if (alignment > SIZE_MAX / 2 + 1)
        return fail(EINVAL);
    size_t power = GRANULE;
    while (power < alignment)
        power *= 2;
    return allocate(size, power, call);
}

static NOINLINE void check_family(void *object, struct call call) {
    mismatch_check((uintptr_t)object, (struct claim){ENTRY_MALLOC, SIZE_UNSAID, 0}, call);
}

INLINE void *resize(void *object, size_t size, struct call call) {
    if (!object)
        return allocate(size, GRANULE, call);
    if (operators_are_ours)
        check_family(object, call);
    if (unlikely(!size)) {
        object_release_slowly((uintptr_t)object, call); /* too rare for an inline copy of free */
        return NULL;
    }
    if (unlikely(shared_overlay_count))
        shared_copy_overlays((uintptr_t)object);
    void *fresh = size <= PTRDIFF_MAX ? object_resize((uintptr_t)object, size, call) : NULL;
    return likely(fresh) ? fresh : fail(ENOMEM);
}

INLINE size_t product(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

INLINE bool is_power_of_two(size_t value) {
    return value && !(value & (value - 1));
}

EXPORT FLAT void *malloc(size_t size) {
    return allocate(size, GRANULE, THIS_CALL(ENTRY_MALLOC));
}

EXPORT FLAT void free(void *object) {
    if (!object)
        return;
    if (unlikely(operators_are_ours))
        check_family(object, THIS_CALL(ENTRY_FREE));
    object_release((uintptr_t)object, THIS_CALL(ENTRY_FREE));
    NO_TAIL_CALL();
}

EXPORT void *calloc(size_t count, size_t size) {
    if (unlikely(_r_debug.r_state == RT_ADD))
        operators_see_loading((uintptr_t)__builtin_return_address(0));
    return allocate(product(count, size), GRANULE, THIS_CALL(ENTRY_CALLOC));
}

EXPORT FLAT void *realloc(void *object, size_t size) {
    return resize(object, size, THIS_CALL(ENTRY_REALLOC));
}

EXPORT void *reallocarray(void *object, size_t count, size_t size) {
    return resize(object, product(count, size), THIS_CALL(ENTRY_REALLOCARRAY));
}

EXPORT void *memalign(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, THIS_CALL(ENTRY_MEMALIGN));
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    if (__GLIBC_PREREQ(2, 38) && !is_power_of_two(alignment))
        return fail(EINVAL);
    return allocate_aligned(alignment, size, THIS_CALL(ENTRY_ALIGNED_ALLOC));
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || !is_power_of_two(alignment))
        return EINVAL;
    void *object = allocate_aligned(alignment, size, THIS_CALL(ENTRY_POSIX_MEMALIGN));
    if (!object)
        return ENOMEM;
    *result = object;
    return 0;
}

EXPORT void *valloc(size_t size) {
    return allocate(size, PAGE, THIS_CALL(ENTRY_VALLOC));
}

EXPORT void *pvalloc(size_t size) {
    return allocate(size > PTRDIFF_MAX ? size : round_up(size, PAGE), PAGE,
                    THIS_CALL(ENTRY_PVALLOC));
}

EXPORT size_t malloc_usable_size(void *object) {
    return object ? object_size((uintptr_t)object) : 0;
}

/* Other names under which glibc exports the same functions. */
#define ALSO_NAMED(other, function)                                                                \
    EXPORT extern __typeof__(function)(other) __attribute__((alias(#function)))

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wmissing-attributes"
ALSO_NAMED(__libc_malloc, malloc);
ALSO_NAMED(__libc_free, free);
ALSO_NAMED(cfree, free);
ALSO_NAMED(__libc_calloc, calloc);
ALSO_NAMED(__libc_realloc, realloc);
ALSO_NAMED(__libc_memalign, memalign);
