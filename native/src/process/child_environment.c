#include "process/child_environment.h"

#include "base/text.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "run/options.h"

#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define JOURNAL "DANGZERO_JOURNAL"

static size_t count_of(const char *const *entries) {
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

/* The loader takes the last one. */
static const char *value_in(char *const *given, const char *name) {
    const char *found = NULL;
    for (const char *value; given && *given; given++)
        if ((value = options_value(*given, name)))
            found = value;
    return found;
}

static bool sets_same_variable(char *const *given, const char *entry) {
    size_t length = strcspn(entry, "=") + 1;
    for (; given && *given; given++)
        if (strncmp(*given, entry, length) == 0)
            return true;
    return false;
}

static size_t entry_words(char *const *given) {
    return count_of((const char *const *)given) + count_of(options.entries) + 2;
}

static size_t preload_bytes(char *const *given) {
    const char *others = value_in(given, PRELOAD);
    return sizeof PRELOAD "=:" + strlen(symbols_runtime()->l_name) + (others ? strlen(others) : 0);
}

bool child_environment_is_readable(char *const *given) {
    uintptr_t array_page = 0, entry_page = 0;
    for (; given && sys_readable_next((uintptr_t)given, &array_page); given++)
        if (!*given || !sys_readable_next((uintptr_t)*given, &entry_page))
            return !*given;
    return !given;
}

size_t child_environment_words(char *const *given) {
    return entry_words(given) + preload_bytes(given) / sizeof(char *) + 2;
}

/* The runtime first, if it is wanted, then the other libraries. */
static void list_libraries(struct text *entry, const char *libraries, bool preload) {
    const char *runtime = symbols_runtime()->l_name;
    text_add(entry, PRELOAD "=%s", preload ? runtime : "");
    for (size_t length; libraries && *libraries; libraries += length + (libraries[length] != 0)) {
        length = strcspn(libraries, ": ");
        if (!length || (length == strlen(runtime) && memcmp(libraries, runtime, length) == 0))
            continue;
        if (entry->length > strlen(PRELOAD "="))
            text_add(entry, ":");
        memcpy(entry->bytes + entry->length, libraries, length);
        entry->bytes[entry->length += length] = '\0';
    }
}

bool child_environment_has_own_run(char *const *given) {
    const char *journal = value_in(given, JOURNAL);
    return journal && strcmp(journal, options.journal) != 0;
}

char *const *child_environment(char *const *given, bool preload, char **scratch) {
    if (child_environment_has_own_run(given))
        return given;
    const char *libraries = value_in(given, PRELOAD);
    struct text entry = {(char *)(scratch + entry_words(given)), 0, preload_bytes(given)};
    list_libraries(&entry, libraries, preload);
    const char *wanted = options_value(entry.bytes, PRELOAD);
    bool changed = strcmp(wanted, libraries ? libraries : "") != 0;

    char **next = scratch;
    for (char *const *at = given; at && *at; at++)
        if (!changed || !options_value(*at, PRELOAD))
            *next++ = *at;
    if (changed && *wanted)
        *next++ = entry.bytes;
    for (const char *const *ours = options.entries; preload && *ours; ours++) {
        if (!sets_same_variable(given, *ours)) {
            *next++ = (char *)*ours;
            changed = true;
        }
    }
    *next = NULL;
    return changed ? scratch : given;
}

/* Never unmapped, and reused only after `environ` went back: the call may be cancelled or left by
 * longjmp, and another thread may read the environment or change it meanwhile. */
struct lent_environment {
    size_t capacity, borrowers;
    char **given;
    uint64_t digest;
    char *entries[];
};

static struct lent_environment *latest;

static uint64_t digest_of(char *const *entries) {
    uint64_t digest = 0;
    for (; *entries; entries++)
        digest = hash_mix(digest, (uintptr_t)*entries);
    return digest;
}

static struct lent_environment *idle_copy(size_t words) {
    static struct lent_environment *idle;
    if (idle && !idle->borrowers && idle->capacity >= words)
        return idle;
    size_t bytes = round_up(sizeof *idle + 2 * words * sizeof(char *), PAGE);
    if ((idle = memory_map(bytes)))
        idle->capacity = (bytes - sizeof *idle) / sizeof(char *);
    return idle;
}

struct lent_environment *child_environment_lend(bool preload) {
    runtime_lock();
    struct lent_environment *copy = idle_copy(child_environment_words(environ));
    if (copy && child_environment(environ, preload, copy->entries) == copy->entries) {
        copy->given = environ;
        copy->digest = digest_of(copy->entries);
        environ = copy->entries;
        latest = copy;
    }
    struct lent_environment *lent = latest && environ == latest->entries ? latest : NULL;
    if (lent)
        lent->borrowers++;
    runtime_unlock();
    return lent;
}

void child_environment_take_back(struct lent_environment *lent) {
    if (!lent)
        return;
    runtime_lock();
    /* If the program has changed it, it is the program's from now on. */
    bool is_untouched = environ == lent->entries && digest_of(lent->entries) == lent->digest;
    if (is_untouched && --lent->borrowers == 0) {
        environ = lent->given;
        lent->given = NULL;
    }
    runtime_unlock();
}
