/* Changes to a word that the threads of this process share. While there is only one thread they are
 * plain instructions, as a locked one waits for every store before it, and ours often miss the
 * cache. A signal handler must not change the same word. */
#pragma once

#include "base/base.h"

#include <sys/single_threaded.h>

INLINE void word_set_bits(uint64_t *word, uint64_t bits) {
    if (__libc_single_threaded)
        __atomic_store_n(word, *word | bits, __ATOMIC_RELEASE);
    else
        __atomic_fetch_or(word, bits, __ATOMIC_RELEASE);
}

INLINE void word_clear_bits(uint64_t *word, uint64_t bits) {
    if (__libc_single_threaded)
        __atomic_store_n(word, *word & ~bits, __ATOMIC_RELEASE);
    else
        __atomic_fetch_and(word, ~bits, __ATOMIC_RELEASE);
}

/* False if another thread has changed it since it was `seen`. */
INLINE bool word_replace(uint64_t *word, uint64_t seen, uint64_t wanted) {
    if (!__libc_single_threaded)
        return __atomic_compare_exchange_n(word, &seen, wanted, false, __ATOMIC_ACQ_REL,
                                           __ATOMIC_RELAXED);
    __atomic_store_n(word, wanted, __ATOMIC_RELEASE);
    return true;
}
