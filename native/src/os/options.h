/* The runtime's options: read once from DANGZERO_* variables, constant from then on. */
#pragma once

#include "os/base.h"

enum {
    MAX_FRAMES = 128
};

/* name, variable, default, greatest value */
#define NUMBER_OPTIONS(X)                                                                          \
    X(frames, "DANGZERO_FRAMES", 16, MAX_FRAMES)                                                   \
    X(error_exitcode, "DANGZERO_ERROR_EXITCODE", 66, 255)                                          \
    X(keep_going, "DANGZERO_KEEP_GOING", 0, 1)                                                     \
    X(sample, "DANGZERO_SAMPLE", 0, 1)                                                             \
    X(leaks, "DANGZERO_LEAKS", 0, 1)                                                               \
    X(core, "DANGZERO_CORE", 0, 1)                                                                 \
    X(guard_percent, "DANGZERO_GUARD_PERCENT", 10, 50)                                             \
    X(hot_pages, "DANGZERO_HOT_PAGES", 5000, UINT32_MAX)                                           \
    X(reclaim_after, "DANGZERO_RECLAIM_AFTER", 0, UINT64_MAX)

/* name, variable, default */
#define TEXT_OPTIONS(X)                                                                            \
    X(journal, "DANGZERO_JOURNAL", "")                                                             \
    X(backend, "DANGZERO_BACKEND", "host")                                                         \
    X(mode, "DANGZERO_MODE", "detect")                                                             \
    X(revoke, "DANGZERO_REVOKE", "auto")                                                           \
    X(core_dir, "DANGZERO_CORE_DIR", ".")

struct options {
#define X(name, ...) uint64_t name;
    NUMBER_OPTIONS(X)
#undef X
#define X(name, ...) const char *name;
    TEXT_OPTIONS(X)
#undef X
    /* The "NAME=value" entries that were read, ending in NULL, to hand to child programs. */
    const char *const *entries;
};

extern struct options options;

/* Returns the entry whose value makes no sense, or NULL. */
const char *options_init(char *const *environment);

/* The value in "NAME=value" if `entry` sets `name`, or NULL. */
const char *options_value(const char *entry, const char *name);
