/* Small definitions that every module uses. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default"), used))
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define SLOW_PATH __attribute__((noinline, cold))
/* Everything that it calls is inlined, but for slow paths. */
#define FLAT __attribute__((flatten))
/* Keeps an entry point's frame alive until the call before this is over. */
#define NO_TAIL_CALL() __asm__ volatile("")
/* Keeps the compiler from turning the loop around it into a call. */
#define KEEP_LOOP() __asm__("")
/* After a declaration: the function's name for the linker. */
#define SYMBOL_NAME(name) __asm__(name)
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define TIB ((size_t)1 << 40)
#define PAGE ((size_t)4096)
#define CACHE_LINE 64
/* The unit of every slot's size and place: malloc's alignment. */
#define GRANULE ((size_t)16)

/* `unit` is a power of two. */
INLINE uintptr_t round_down(uintptr_t value, size_t unit) {
    return value & ~(unit - 1);
}

INLINE uintptr_t round_up(uintptr_t value, size_t unit) {
    return round_down(value + unit - 1, unit);
}

INLINE size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

INLINE size_t greater(size_t a, size_t b) {
    return a > b ? a : b;
}

INLINE bool page_is_blank(const char *page) {
    return !page[0] && __builtin_memcmp(page, page + 1, PAGE - 1) == 0;
}

/* Folds `value` into `hash`. The high bits of the result are the good ones. */
INLINE uint64_t hash_mix(uint64_t hash, uint64_t value) {
    return ((hash << 23 | hash >> 41) ^ value) * 0x9e3779b97f4a7c15;
}
