/* The canary fills the rest of the granule in which an object ends: 1 to 16 bytes. */
#pragma once

#include "os/base.h"

#include <emmintrin.h>

extern __m128i canary_pattern;

void canary_init(void);

/* Overwrites the object's last partial granule too, so call it before the object has contents. */
INLINE void canary_write(uintptr_t object, size_t size) {
    _mm_store_si128((__m128i *)round_down(object + size, GRANULE), canary_pattern);
}

/* The same for an object with zeroed contents. */
INLINE void canary_write_after_zeros(uintptr_t object, size_t size) {
    static const uint64_t halves[] = {0, 0, UINT64_MAX, UINT64_MAX};
    __m128i past_end = _mm_loadu_si128((const void *)((const char *)&halves[2] - size % GRANULE));
    _mm_store_si128((__m128i *)round_down(object + size, GRANULE),
                    _mm_and_si128(canary_pattern, past_end));
}

/* Bit N is set if the byte N past the object's end was overwritten. */
INLINE unsigned canary_damage(uintptr_t object, size_t size) {
    __m128i found = _mm_load_si128((const __m128i *)round_down(object + size, GRANULE));
    unsigned same = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(found, canary_pattern));
    return (same ^ 0xffff) >> (size % GRANULE);
}

/* Writes the canary's bytes alone, leaving the object as it is. */
void canary_repair(uintptr_t object, size_t size);
