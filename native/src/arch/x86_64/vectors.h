/* The loops that are worth vector code. SSE2 alone, which every x86-64 has. */
#pragma once

#include "base/base.h"

#include <emmintrin.h>

/* One granule in a register. `&` works on it. */
typedef __m128i granule_value;

_Static_assert(sizeof(granule_value) == GRANULE, "a canary is compared in one step");

INLINE granule_value granule_load_unaligned(const void *bytes) {
    return _mm_loadu_si128(bytes);
}

INLINE granule_value granule_of_words(uintptr_t word) {
    return _mm_set1_epi64x((long long)word);
}

/* Bit N is set if byte N of the two differs. */
INLINE unsigned granule_differences(granule_value a, granule_value b) {
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(a, b)) ^ 0xffff;
}

INLINE void granules_fill(granule_value *granules, size_t count, uintptr_t word) {
    enum {
        WORTH_A_STRING = 64
    };
    if (unlikely(count >= WORTH_A_STRING)) {
        size_t words = 2 * count;
        __asm__ volatile("rep stosq" : "+D"(granules), "+c"(words) : "a"(word) : "memory");
        return;
    }
    /* From both ends, which halves the turns and so the branches that can be guessed wrong. */
    granule_value value = granule_of_words(word);
    for (granule_value *last = granules + count - 1; granules <= last; granules++, last--)
        *granules = *last = value;
}

/* Zeroes granules for as long as they hold `word` twice. Returns how many did. */
INLINE size_t granules_clear_while(granule_value *granules, size_t count, uintptr_t word) {
    granule_value value = granule_of_words(word), zero = {0};
    size_t done = 0;
    for (; done + 4 <= count; done += 4) {
        granule_value *four = granules + done;
        __builtin_prefetch(four + KIB / GRANULE, 1);
        if (granule_differences((four[0] ^ value) | (four[1] ^ value) | (four[2] ^ value) |
                                    (four[3] ^ value),
                                zero))
            break;
        four[0] = four[1] = four[2] = four[3] = zero;
    }
    for (; done < count && !granule_differences(granules[done], value); done++)
        granules[done] = zero;
    return done;
}

/* Which of 64 aligned numbers are from `lowest` to `highest`. */
INLINE uint64_t match_shorts(const uint16_t *numbers, uint16_t lowest, uint16_t highest) {
    __m128i low = _mm_set1_epi16((short)lowest), range = _mm_set1_epi16((short)(highest - lowest));
    uint64_t matches = 0;
    for (size_t i = 0; i < 8; i++) {
        __m128i excess = _mm_subs_epu16(_mm_sub_epi16(((const __m128i *)numbers)[i], low), range);
        __m128i inside = _mm_cmpeq_epi16(excess, _mm_setzero_si128());
        matches |= (uint64_t)(_mm_movemask_epi8(_mm_packs_epi16(inside, inside)) & 0xff) << 8 * i;
    }
    return matches;
}

/* Packs 64 aligned bytes, each 0 or 1, into bits. */
INLINE uint64_t pack_flags(const uint8_t *flags) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += sizeof(__m128i)) {
        __m128i bytes = _mm_load_si128((const __m128i *)(flags + i));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_slli_epi16(bytes, 7)) << i;
    }
    return bits;
}

/* Which of 16 words, less their tags, lie from `first_tib` up to `end_tib` TiB; both are below
 * 128. Several times faster than a comparison of each. */
INLINE uint64_t match_addresses(const uintptr_t *words, char first_tib, char end_tib) {
    __m128i quads[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(quads); i++) {
        __m128 high_halves = _mm_shuffle_ps(_mm_loadu_ps((const float *)(words + 4 * i)),
                                            _mm_loadu_ps((const float *)(words + 4 * i + 2)),
                                            _MM_SHUFFLE(3, 1, 3, 1));
        quads[i] = _mm_srli_epi32(_mm_slli_epi32(_mm_castps_si128(high_halves), 16), 24);
    }
    __m128i bytes =
        _mm_packus_epi16(_mm_packs_epi32(quads[0], quads[1]), _mm_packs_epi32(quads[2], quads[3]));
    __m128i above = _mm_cmpgt_epi8(bytes, _mm_set1_epi8(first_tib - 1));
    __m128i below = _mm_cmplt_epi8(bytes, _mm_set1_epi8(end_tib));
    return (uint64_t)_mm_movemask_epi8(_mm_and_si128(above, below));
}
