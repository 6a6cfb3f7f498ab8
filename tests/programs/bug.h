/* The bug, for programs whose point is the state in which it happens. */
#pragma once

#include "testing.h"

static char *dangling;

static inline void allocate_and_free(void) {
    dangling = malloc(24);  /* ALLOC */
    free(opaque(dangling)); /* FREE */
}

static inline void use_dangling(void) {
    READ(dangling + 8); /* USE */
}

static inline void use_after_free(void) {
    allocate_and_free();
    use_dangling();
}
