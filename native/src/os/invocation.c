#include "os/invocation.h"

#include "os/process.h"
#include "os/sys.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* They choose between malloc and a runtime's own pools. The rest of the environment may hold
 * secrets, and reports get shared. */
static const char *const SWITCHES[] = {
    "PYTHONMALLOC=", "USE_ZEND_ALLOC=", "G_SLICE=", "GLIBCXX_FORCE_NEW=", "PERL_DESTRUCT_LEVEL="};

/* JSON members, all but those about the input. */
static char members[3 * PATH_MAX];
static struct stat input;

static bool is_switch(const char *entry) {
    for (size_t i = 0; i < COUNT_OF(SWITCHES); i++)
        if (strncmp(entry, SWITCHES[i], strlen(SWITCHES[i])) == 0)
            return true;
    return false;
}

void invocation_note(char *const *environment) {
    char directory[PATH_MAX];
    if (sys(SYS_getcwd, directory, sizeof directory) < 0)
        return;
    sys(SYS_fstat, STDIN_FILENO, &input);
    struct text text = TEXT_IN(members);
    text_add(&text, "\"cwd\":%q,\"executable\":%q,\"switches\":[", directory,
             (const char *)getauxval(AT_EXECFN));
    for (; environment && *environment; environment++) {
        if (is_switch(*environment)) {
            text_separate(&text);
            text_add(&text, "%q", *environment);
        }
    }
    text_add(&text, "]");
    if (text.length == text.capacity)
        members[0] = '\0';
}

/* NULL if descriptor 0 is another file by now, or the file has no name any more. */
static const char *input_path(void) {
    static char path[PATH_MAX];
    long length = sys(SYS_readlink, "/proc/self/fd/0", path, sizeof path - 1);
    path[length < 0 ? 0 : length] = '\0';
    struct stat now = {0};
    sys(SYS_stat, path, &now);
    return now.st_ino == input.st_ino && now.st_dev == input.st_dev ? path : NULL;
}

void invocation_describe(struct text *text) {
    if (!*members)
        return;
    mode_t type = input.st_mode;
    const char *kind = S_ISREG(type)    ? "file"
                       : S_ISFIFO(type) ? "pipe"
                       : S_ISSOCK(type) ? "socket"
                                        : NULL;
    text_add(text, ",\"start\":{%s,\"stdin\":%q,\"stdin_path\":%q}", members, kind,
             S_ISREG(type) ? input_path() : NULL);
}
