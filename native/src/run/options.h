/* The options of schema/options.def: read once from DANGZERO_* variables, constant from then on. */
#pragma once

#include "base/base.h"

enum {
#define FLAG(...)
#define NUMBER(name, fallback, greatest, ...)                                                      \
    DEFAULT_##name = (fallback), GREATEST_##name = (greatest),
#define CHOICE(...)
#define TEXT(...)
#include "schema/options.def"
    MAX_FRAMES = GREATEST_frames
};

struct options {
#define FLAG(name, ...) uint64_t name;
#define NUMBER(name, ...) uint64_t name;
#define CHOICE(name, ...) const char *name;
#define TEXT(name, ...) const char *name;
#include "schema/options.def"
    /* The "NAME=value" entries that were read, ending in NULL, to hand to child programs. */
    const char *const *entries;
};

extern struct options options;

/* Returns the entry whose value makes no sense, or NULL. */
const char *options_init(char *const *environment);

/* The value in "NAME=value" if `entry` sets `name`, or NULL. */
const char *options_value(const char *entry, const char *name);
