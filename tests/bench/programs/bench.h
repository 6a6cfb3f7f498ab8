/* What the benchmark's own programs share. Each prints one JSON object. */
#pragma once

#define _GNU_SOURCE
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

enum {
    PAGE = 4096,
    VIEW_PAGES = 512,
    VIEW_BYTES = VIEW_PAGES * PAGE,
    OBJECT_BYTES = 32
};

static inline void require(int holds, const char *what) {
    if (!holds) {
        perror(what);
        _exit(1);
    }
}

static inline double nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline long number(const char *text) {
    return strtol(text, NULL, 10);
}

/* Xorshift: the same sequence under every tool. */
static inline uint64_t next_random(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

/* The object is written to, so that the cost of reaching a new page is not left out. */
static inline void *new_object(size_t size) {
    volatile char *object = malloc(size);
    require(object != NULL, "malloc");
    *object = 1;
    return (void *)object;
}

static inline void **new_table(long count, size_t size) {
    void **table = calloc(count + 1, sizeof *table);
    require(table != NULL, "calloc");
    for (long i = 0; i < count; i++)
        table[i] = new_object(size);
    return table;
}

/* Maps the same shared pages once more, as the host backend does. */
static inline char *new_view(void *span, size_t bytes) {
    char *view = mremap(span, 0, bytes, MREMAP_MAYMOVE);
    require(view != MAP_FAILED, "mremap");
    require(madvise(view, bytes, MADV_POPULATE_READ) == 0, "MADV_POPULATE_READ");
    return view;
}

static inline char *new_span(size_t bytes) {
    char *span = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(span != MAP_FAILED, "mmap");
    return memset(span, 0, bytes);
}

static inline bool revoke_page(char *page, bool guard) {
    return (guard ? madvise(page, PAGE, MADV_GUARD_INSTALL) : mprotect(page, PAGE, PROT_NONE)) == 0;
}
