/* What the test programs share. Include it first: it asks for the GNU extensions.
 *
 * A program marks the lines that a finding must name with the comments ALLOC,
 * FREE and USE. A correct program exits 0, and 1 if one of its checks fails. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    KIB = 1024,
    MIB = 1024 * 1024
};

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NOINLINE __attribute__((noinline))

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

/* Macros, so that the access belongs to the line that names it. */
#define READ(pointer) (last_read = *(volatile char *)(pointer))
#define WRITE(pointer) (*(volatile char *)(pointer) = 'w')

static volatile char last_read __attribute__((unused));

static inline void check(bool holds, const char *text, const char *file, int line) {
    if (!holds) {
        dprintf(STDERR_FILENO, "%s:%d: failed: %s (errno %d)\n", file, line, text, errno);
        _exit(1);
    }
}

/* Hides a pointer's origin, so that the optimiser keeps what is done with it. */
static inline char *opaque(const void *pointer) {
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return (char *)pointer;
}

static inline bool is(const char *text, const char *other) {
    return strcmp(text, other) == 0;
}

static inline bool all_bytes_are(const void *start, int value, size_t size) {
    const char *bytes = opaque(start);
    return size == 0 || (bytes[0] == (char)value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static inline long page_faults(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_minflt;
}

static inline char *filled(size_t size, int value) {
    char *object = opaque(malloc(size));
    CHECK(object != NULL);
    return opaque(memset(object, value, size));
}

/* Allocates and frees `count` objects, one at a time. */
static inline void churn(long count, size_t size) {
    for (long i = 0; i < count; i++) {
        char *object = opaque(malloc(size));
        WRITE(object);
        free(object);
    }
}

/* Waits for a child and returns its status as a shell would. */
static inline int status_of(pid_t child) {
    int status = 0;
    CHECK(child > 0);
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void *join(pthread_t thread) {
    void *result = NULL;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* The same numbers on every machine for the same non-zero state. */
static inline uint32_t next_random(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return (uint32_t)(*state >> 24);
}
