/* The calls that wait for a child. A child that a signal ended cannot say so itself. */
#include "finding/arguments.h"
#include "os/symbols.h"
#include "process/idle.h"
#include "run/roster.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>

static pid_t reap(const char *name, const uintptr_t *frame, pid_t wanted, int *status, int options,
                  struct rusage *usage) {
    idle_before_wait(!(options & WNOHANG));
    int unwanted = 0;
    status = status ? status : &unwanted;
    pid_t child = NEXT(wait4)(wanted, status, options, usage);
    if (child > 0 && WIFSIGNALED(*status))
        roster_note_death(child, WTERMSIG(*status));
    if (child < 0 && errno == EFAULT)
        arguments_check(name, "pp", (long[]){(long)status, (long)usage},
                        (struct call){frame, ENTRY_NONE});
    return child;
}

#define REAP(...)                                                                                  \
    pid_t child = reap(__func__, __builtin_frame_address(0), __VA_ARGS__);                         \
    NO_TAIL_CALL();                                                                                \
    return child

EXPORT pid_t wait(int *status) {
    REAP(WAIT_ANY, status, 0, NULL);
}

EXPORT pid_t waitpid(pid_t wanted, int *status, int options) {
    REAP(wanted, status, options, NULL);
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage) {
    REAP(WAIT_ANY, status, options, usage);
}

EXPORT pid_t wait4(pid_t wanted, int *status, int options, struct rusage *usage) {
    REAP(wanted, status, options, usage);
}

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options) {
    idle_before_wait(!(options & WNOHANG));
    int result = NEXT(waitid)(type, id, info, options);
    if (result == 0 && info && info->si_pid &&
        (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED))
        roster_note_death(info->si_pid, info->si_status);
    return result;
}
