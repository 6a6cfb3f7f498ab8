#include "os/options.h"

#include <limits.h>
#include <string.h>

#define PREFIX "DANGZERO_"

enum {
    MAX_ENTRIES = 32
};

/* Copies, as servers overwrite their environment to set a process title. */
static char storage[3 * PATH_MAX];
static size_t stored;
static const char *entries[MAX_ENTRIES + 1];
static size_t entry_count;

struct options options = {
#define X(name, variable, fallback, ...) .name = (fallback),
    NUMBER_OPTIONS(X) TEXT_OPTIONS(X)
#undef X
        .entries = entries,
};

const char *options_value(const char *entry, const char *name) {
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

/* Returns the value in the copy, or NULL if there is no room. */
static const char *keep(const char *entry) {
    size_t size = strlen(entry) + 1;
    if (size > sizeof storage - stored || entry_count == MAX_ENTRIES)
        return NULL;
    char *copy = memcpy(storage + stored, entry, size);
    stored += size;
    entries[entry_count++] = copy;
    return strchr(copy, '=') + 1;
}

static bool read_number(const char *text, uint64_t greatest, uint64_t *option) {
    uint64_t number = 0;
    if (!text)
        return false;
    for (; *text >= '0' && *text <= '9'; text++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *text - '0', &number))
            return false;
    if (*text || number > greatest)
        return false;
    *option = number;
    return true;
}

static bool read_text(const char *text, const char **option) {
    if (text)
        *option = text;
    return text != NULL;
}

static bool read_entry(const char *entry) {
    const char *value;
#define X(name, variable, fallback, greatest)                                                      \
    if ((value = options_value(entry, variable)) && *value)                                        \
        return read_number(keep(entry), greatest, &options.name);
    NUMBER_OPTIONS(X)
#undef X
#define X(name, variable, fallback)                                                                \
    if ((value = options_value(entry, variable)) && *value)                                        \
        return read_text(keep(entry), &options.name);
    TEXT_OPTIONS(X)
#undef X
    return true;
}

const char *options_init(char *const *environment) {
    const char *bad = NULL;
    for (; environment && *environment; environment++)
        if (strncmp(*environment, PREFIX, strlen(PREFIX)) == 0 && !read_entry(*environment))
            bad = *environment;
    return bad;
}
