#include "process/skip.h"

#include "os/lock.h"
#include "run/journal.h"
#include "run/options.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

/* Not fnmatch, which allocates and reads the locale. Only * and ? are wild, as in Valgrind. */
static bool glob_matches(const char *pattern, const char *end, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (pattern < end && (*pattern == '?' || *pattern == *text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}

bool skip_matches(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (const char *pattern = options.skip, *end; *pattern; pattern = end + (*end != '\0')) {
        end = strchrnul(pattern, ':');
        bool is_bare = !memchr(pattern, '/', end - pattern);
        if (glob_matches(pattern, end, path) || (is_bare && glob_matches(pattern, end, name)))
            return true;
    }
    return false;
}

void skip_excuse(const char *path) {
    static char message[PATH_MAX + 64];
    runtime_lock();
    text_add(&TEXT_IN(message), "%s was not checked: %s", *path ? path : "a child",
             options.skip_descendants ? "--trace-children leaves it out" : "--skip names it");
    journal_excuse(message);
    runtime_unlock();
}

bool skip_this_program(void) {
    const char *path = (const char *)getauxval(AT_EXECFN);
    bool is_skipped = journal_words[JOURNAL_WORD_PROCESSES] && skip_matches(path);
    if (is_skipped)
        skip_excuse(path);
    return is_skipped;
}
