/* An object's history, packed into three words. */
#pragma once

#include "os/shared_word.h"

enum record_state {
    RECORD_UNUSED,
    RECORD_LIVE,
    RECORD_FREED,
    /* A later page of an object; its size field says how many pages back the first is. */
    RECORD_TAIL,
};

/* The fields of `shape`: name, lowest bit, width. */
#define SHAPE_FIELDS(X)                                                                            \
    X(STATE, 0, 2)                                                                                 \
    X(START, 2, 8) /* the granule of its page at which the object starts */                        \
    X(SIZE, 10, 17)                                                                                \
    X(ALLOC_THREAD, 27, 17) /* 0 for a number that does not fit */                                 \
    X(FREE_THREAD, 44, 17)                                                                         \
    X(PROTECTION, 61, 3) /* how the program's mprotect differs from read and write */

enum {
#define X(name, shift, bits) SHAPE_##name##_SHIFT = (shift), SHAPE_##name##_BITS = (bits),
    SHAPE_FIELDS(X)
#undef X
};

#define SHAPE_MASK(name) ((((uint64_t)1 << SHAPE_##name##_BITS) - 1) << SHAPE_##name##_SHIFT)
#define SHAPE_GET(shape, name) (((shape)&SHAPE_MASK(name)) >> SHAPE_##name##_SHIFT)
#define SHAPE_OF(name, value) ((uint64_t)(value) << SHAPE_##name##_SHIFT)

enum {
    /* `allocated` and `freed` hold a stack id in these low bits, and a serial number above. */
    MOMENT_STACK_BITS = 24
};

struct record {
    _Atomic uint64_t shape;
    _Atomic uint64_t allocated, freed;
};

/* When something happened to an object, and where. A stack of 0 means that it is not known. */
struct moment {
    uint32_t stack, thread;
    uint64_t serial;
};

INLINE uint64_t moment_pack(struct moment moment) {
    return moment.serial << MOMENT_STACK_BITS | moment.stack;
}

INLINE struct moment moment_unpack(uint64_t word, uint32_t thread) {
    return (struct moment){word % (1 << MOMENT_STACK_BITS), thread, word >> MOMENT_STACK_BITS};
}

INLINE uint32_t moment_thread(struct moment moment) {
    return unlikely(moment.thread >> SHAPE_ALLOC_THREAD_BITS) ? 0 : moment.thread;
}

INLINE uint64_t record_shape(const struct record *record) {
    return atomic_load_explicit(&record->shape, memory_order_acquire);
}

/* Publishes a live object. `place` has the granule and size fields. */
INLINE void record_open(struct record *record, uint64_t place, struct moment moment) {
    atomic_store_explicit(&record->allocated, moment_pack(moment), memory_order_relaxed);
    atomic_store_explicit(&record->freed, 0, memory_order_relaxed);
    atomic_store_explicit(&record->shape,
                          place | RECORD_LIVE | SHAPE_OF(ALLOC_THREAD, moment_thread(moment)),
                          memory_order_release);
}

/* Marks the object as freed. Of several threads that try, one succeeds. */
INLINE bool record_close(struct record *record, uint64_t shape, struct moment moment) {
    uint64_t closed =
        (shape & ~SHAPE_MASK(STATE)) | RECORD_FREED | SHAPE_OF(FREE_THREAD, moment_thread(moment));
    if (SHAPE_GET(shape, STATE) != RECORD_LIVE ||
        !word_replace((uint64_t *)&record->shape, shape, closed))
        return false;
    atomic_store_explicit(&record->freed, moment_pack(moment), memory_order_release);
    return true;
}

/* While an object lives, its `freed` word has room for notes, below the serial number. */
enum {
    RECORD_NOTE_ALIGNMENT = 0x7f, /* 1 + the logarithm of what an aligned `new` asked for */
    RECORD_NOTE_EXCUSED = 0x80,   /* a write that was reported has broken its canaries */
};

INLINE void record_note_alignment(struct record *record, size_t alignment) {
    atomic_store_explicit(&record->freed, 1 + __builtin_ctzll(alignment), memory_order_relaxed);
}

/* 0 unless an aligned `new` made the object. */
INLINE size_t record_alignment(const struct record *record) {
    unsigned note =
        atomic_load_explicit(&record->freed, memory_order_relaxed) & RECORD_NOTE_ALIGNMENT;
    return note ? (size_t)1 << (note - 1) % 64 : 0;
}

INLINE void record_excuse(struct record *record) {
    uint64_t notes = record->freed;
    if (notes <= RECORD_NOTE_ALIGNMENT) /* or another thread has freed it */
        atomic_compare_exchange_strong(&record->freed, &notes, notes | RECORD_NOTE_EXCUSED);
}

INLINE bool record_is_excused(const struct record *record) {
    return (record->freed & ~(uint64_t)RECORD_NOTE_ALIGNMENT) == RECORD_NOTE_EXCUSED;
}

_Static_assert(sizeof(struct record) == 24, "the documented cost of an object");
_Static_assert(SHAPE_PROTECTION_SHIFT + SHAPE_PROTECTION_BITS <= 64, "a shape is one word");
#define X(name, shift, bits) +SHAPE_MASK(name) /* NOLINT(bugprone-macro-parentheses) */
_Static_assert(0 SHAPE_FIELDS(X) == UINT64_MAX,
               "the fields of a shape neither overlap nor leave a gap");
#undef X
_Static_assert(RECORD_TAIL < 1 << SHAPE_STATE_BITS, "every state fits");
_Static_assert(PAGE / GRANULE <= 1 << SHAPE_START_BITS, "every granule of a page fits");
_Static_assert(SHAPE_ALLOC_THREAD_BITS == SHAPE_FREE_THREAD_BITS, "moment_thread serves both");
