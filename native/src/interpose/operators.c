/* C++'s operators new and delete. What is out of the ordinary, such as a lack of memory with its
 * new-handler and its exception, is left to the C++ library's own. */
#include "process/operators.h"

#include "finding/mismatch.h"
#include "process/allocator.h"

/* The first `new` may come before the first malloc. */
INLINE bool are_ours(void) {
    if (likely(operators_are_ours))
        return true;
    object_enter_thread();
    return operators_are_ours;
}

static NOINLINE FLAT void *make(size_t size, struct call call) {
    return likely(size <= PTRDIFF_MAX) ? object_allocate(size, GRANULE, call) : NULL;
}

static NOINLINE void *make_aligned(size_t size, size_t alignment, struct call call) {
    if (size > PTRDIFF_MAX || alignment & (alignment - 1))
        return NULL;
    void *object = object_allocate_slowly(size, greater(alignment, GRANULE), call);
    struct record *record = heap_live_record((uintptr_t)object, &size);
    if (record)
        record_note_alignment(record, alignment);
    return object;
}

static NOINLINE FLAT void release(uintptr_t address, size_t size, size_t alignment,
                                  struct call call) {
    enum entry family = call.entry == ENTRY_DELETE ? ENTRY_NEW : ENTRY_NEW_ARRAY;
    mismatch_check(address, (struct claim){family, size, alignment}, call);
    object_release(address, call);
}

#define X(symbol, form, alignment)                                                                 \
    EXPORT void *symbol(size_t size, uintptr_t second, uintptr_t third) {                          \
        struct call call = THIS_CALL(ENTRY_NEW##form);                                             \
        void *object = !are_ours()   ? NULL                                                        \
                       : (alignment) ? make_aligned(size, alignment, call)                         \
                                     : make(size, call);                                           \
        return likely(object) ? object                                                             \
                              : operators_original(OPERATOR##symbol)(size, second, third);         \
    }
NEW_OPERATORS(X)
#undef X

#define X(symbol, form, size, alignment)                                                           \
    EXPORT void symbol(uintptr_t object, uintptr_t second, uintptr_t third) {                      \
        if (unlikely(!operators_are_ours)) {                                                       \
            operators_original(OPERATOR##symbol)(object, second, third);                           \
            return;                                                                                \
        }                                                                                          \
        if (object)                                                                                \
            release(object, size, alignment, THIS_CALL(ENTRY_DELETE##form));                       \
        NO_TAIL_CALL();                                                                            \
    }
DELETE_OPERATORS(X)
#undef X
