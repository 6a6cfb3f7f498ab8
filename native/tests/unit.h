/* A test is a function in one of these files; unit.c runs them all. */
#pragma once

#include "base/base.h"

#include <stdio.h>

struct test {
    const char *name;
    void (*run)(void);
    struct test *next;
};

void unit_add(struct test *test);

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        static struct test test = {#name, name, NULL};                                             \
        unit_add(&test);                                                                           \
    }                                                                                              \
    static void name(void)

#define EXPECT(condition) ((condition) ? (void)0 : unit_fail(__FILE__, __LINE__, #condition))

_Noreturn void unit_fail(const char *file, int line, const char *condition);

/* Each test draws the same numbers for the same seed. */
uint64_t random_word(void);

INLINE size_t random_below(size_t bound) {
    return random_word() % bound;
}
