#include "run/options.h"

#include <limits.h>
#include <string.h>

#define PREFIX "DANGZERO_"

enum {
    MAX_ENTRIES = 48
};

/* Copies, as servers overwrite their environment to set a process title. */
static char storage[3 * PATH_MAX];
static size_t stored;
static const char *entries[MAX_ENTRIES + 1];
static size_t entry_count;

struct options options = {
#define FLAG(...)
#define NUMBER(name, fallback, ...) .name = (fallback),
#define CHOICE(...)
#define TEXT(name, fallback, ...) .name = (fallback),
#include "schema/options.def"
    .entries = entries,
};

/* It has either a number or a text. */
static const struct option {
    const char *name;
    uint64_t *number, greatest;
    const char **text, *choices;
} OPTIONS[] = {
#define FLAG(name, ...) {#name, &options.name, 1, NULL, NULL},
#define NUMBER(name, fallback, greatest, ...) {#name, &options.name, (greatest), NULL, NULL},
#define CHOICE(name, choices, ...) {#name, NULL, 0, &options.name, (choices)},
#define TEXT(name, ...) {#name, NULL, 0, &options.name, NULL},
#include "schema/options.def"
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

static bool is_among(const char *text, const char *choices) {
    for (size_t length;; choices += length + 1) {
        length = strcspn(choices, "|");
        if (strncmp(text, choices, length) == 0 && !text[length])
            return true;
        if (!choices[length])
            return false;
    }
}

static bool read_text(const char *text, const struct option *option) {
    if (!text || (option->choices && !is_among(text, option->choices)))
        return false;
    *option->text = text;
    return true;
}

/* A variable has its option's name in capitals. */
static const char *value_for(const char *entry, const char *name) {
    for (entry += strlen(PREFIX); *name; entry++, name++)
        if (*entry != (*name == '_' ? '_' : *name - 'a' + 'A'))
            return NULL;
    return *entry == '=' ? entry + 1 : NULL;
}

static bool read_entry(const char *entry) {
    for (const struct option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
        const char *value = value_for(entry, option->name);
        if (value && *value)
            return option->number ? read_number(keep(entry), option->greatest, option->number)
                                  : read_text(keep(entry), option);
    }
    return true;
}

static void take_first_choices(void) {
    for (const struct option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
        if (option->choices) {
            size_t length = strcspn(option->choices, "|");
            *option->text = memcpy(storage + stored, option->choices, length);
            stored += length + 1;
        }
    }
}

const char *options_init(char *const *environment) {
    take_first_choices();
    const char *bad = NULL;
    for (; environment && *environment; environment++)
        if (strncmp(*environment, PREFIX, strlen(PREFIX)) == 0 && !read_entry(*environment))
            bad = *environment;
    return bad;
}
