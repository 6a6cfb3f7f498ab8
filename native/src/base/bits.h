/* Bitmaps as arrays of 64-bit words. Nothing here is atomic. */
#pragma once

#include "base/base.h"

enum {
    WORD_BITS = 64
};

INLINE bool bits_test(const uint64_t *bits, size_t index) {
    return bits[index / WORD_BITS] >> (index % WORD_BITS) & 1;
}

INLINE void bits_set(uint64_t *bits, size_t index) {
    bits[index / WORD_BITS] |= (uint64_t)1 << (index % WORD_BITS);
}

INLINE void bits_clear(uint64_t *bits, size_t index) {
    bits[index / WORD_BITS] &= ~((uint64_t)1 << (index % WORD_BITS));
}

/* `count` ones, from 1 to a word's worth. */
INLINE uint64_t bits_ones(size_t count) {
    return ~(uint64_t)0 >> (WORD_BITS - count);
}

/* The part of [from, end) that lies in the word of `from`. */
INLINE uint64_t bits_mask(size_t from, size_t end) {
    size_t count = lesser(end - from, WORD_BITS - from % WORD_BITS);
    return bits_ones(count) << (from % WORD_BITS);
}

/* The bits of `word` at which `count` ones start, for a count of at most 8. */
INLINE uint64_t bits_short_runs(uint64_t word, size_t count) {
#pragma GCC unroll 3
    for (int step = 0; step < 3; step++) {
        word &= word >> count / 2;
        count -= count / 2;
    }
    return word;
}

INLINE size_t bits_next_word(size_t index) {
    return round_down(index, WORD_BITS) + WORD_BITS;
}

INLINE void bits_fill(uint64_t *bits, size_t from, size_t end, bool value) {
    for (; from < end; from = bits_next_word(from)) {
        uint64_t mask = bits_mask(from, end);
        uint64_t *word = &bits[from / WORD_BITS];
        *word = value ? *word | mask : *word & ~mask;
    }
}

/* The first index in [from, end) whose bit is `value`, or `end`. */
INLINE size_t bits_find(const uint64_t *bits, size_t from, size_t end, bool value) {
    for (; from < end; from = bits_next_word(from)) {
        uint64_t word = __atomic_load_n(&bits[from / WORD_BITS], __ATOMIC_RELAXED);
        word = (value ? word : ~word) >> (from % WORD_BITS);
        if (word)
            return lesser(from + (size_t)__builtin_ctzll(word), end);
    }
    return end;
}

INLINE size_t bits_count(const uint64_t *bits, size_t words) {
    size_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += (size_t)__builtin_popcountll(bits[i]);
    return count;
}

/* A run of set bits. Start from {0} and call bits_next_run until it returns false. */
struct run {
    size_t start, end;
};

INLINE bool bits_next_run(const uint64_t *bits, size_t end, struct run *run) {
    run->start = bits_find(bits, run->end, end, true);
    run->end = bits_find(bits, run->start, end, false);
    return run->start < end;
}
