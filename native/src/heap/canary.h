/* The canary fills the rest of the granule in which an object ends: 1 to 16 bytes. A protected
 * object also has a front canary, the whole granule before it, unless it starts its page. */
#pragma once

#include "arch/arch.h"

extern granule_value canary_pattern;

void canary_init(void);

INLINE granule_value *canary_granule(uintptr_t object, size_t size) {
    return (granule_value *)round_down(object + size, GRANULE);
}

/* Overwrites the object's last partial granule too, so call it before the object has contents. */
INLINE void canary_write(uintptr_t object, size_t size) {
    *canary_granule(object, size) = canary_pattern;
}

/* The same for an object with zeroed contents. */
INLINE void canary_write_after_zeros(uintptr_t object, size_t size) {
    static const uint64_t halves[] = {0, 0, UINT64_MAX, UINT64_MAX};
    granule_value past_end = granule_load_unaligned((const char *)&halves[2] - size % GRANULE);
    *canary_granule(object, size) = canary_pattern & past_end;
}

/* Bit N is set if the byte N past the object's end was overwritten. */
INLINE unsigned canary_damage(uintptr_t object, size_t size) {
    return granule_differences(*canary_granule(object, size), canary_pattern) >> size % GRANULE;
}

INLINE void canary_write_front(uintptr_t object) {
    canary_write(object - GRANULE, 0);
}

INLINE unsigned canary_front_damage(uintptr_t object) {
    return canary_damage(object - GRANULE, 0);
}

/* Whether a word is near what a load of one from a canary gives: it may have been indexed. */
bool canary_resembles(uintptr_t word);

/* Writes the canary's bytes alone, leaving the object as it is. */
void canary_repair(uintptr_t object, size_t size);

INLINE void granules_clear(uintptr_t start, size_t count) {
    enum {
        WORTH_A_CALL = 8
    };
    if (count >= WORTH_A_CALL) {
        __builtin_memset((void *)start, 0, count * GRANULE);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ((granule_value *)start)[i] = (granule_value){0};
        KEEP_LOOP();
    }
}
