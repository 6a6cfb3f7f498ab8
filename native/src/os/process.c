#include "os/process.h"

#include "base/text.h"
#include "os/sys.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Where the kernel put argc, argv and the environment. */
extern void *__libc_stack_end;

struct process process;

static void note_command(char *const *arguments) {
    struct text text = TEXT_IN(process.command);
    for (; *arguments; arguments++) {
        size_t before = text.length;
        text_add(&text, before ? ",%q" : "%q", *arguments);
        if (text.length == text.capacity) {
            process.command[before] = '\0';
            return;
        }
    }
}

static void note_program(void) {
    /* Started as `ld.so PROG`, the process has no interpreter and its executable is the loader. */
    bool direct = getauxval(AT_BASE) != 0;
    if (direct && sys(SYS_readlink, "/proc/self/exe", process.program, PATH_MAX - 1) > 0)
        return;
    const char *name = (const char *)getauxval(AT_EXECFN);
    struct text text = TEXT_IN(process.program);
    if (name[0] != '/' && sys(SYS_getcwd, process.program, PATH_MAX) > 0) {
        text.length = strlen(process.program);
        text_add(&text, "/");
    }
    text_add(&text, "%s", name);
}

char **process_init(void) {
    long count = *(long *)__libc_stack_end;
    char **arguments = (char **)__libc_stack_end + 1;
    process.pid = sys(SYS_getpid);
    note_command(arguments);
    note_program();
    struct text summary = TEXT_IN(process.summary);
    text_add(&summary, "%s", process.program);
    for (long i = 1; i < count && summary.length < summary.capacity; i++)
        text_add(&summary, " %s", arguments[i]);
    return environ ? environ : arguments + count + 1;
}

int64_t process_id(void) {
    long pid = sys(SYS_getpid);
    return pid > 0 ? pid : process.pid; /* a sandbox may refuse even this */
}

bool process_owns_memory(void) {
    return process_id() == process.pid;
}
