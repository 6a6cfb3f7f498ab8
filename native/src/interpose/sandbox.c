/* The calls by which a program gives up system calls, or being root. */
#include "process/sandbox.h"
#include "os/symbols.h"
#include "os/sys.h"

#include <unistd.h>

EXPORT int prctl(int option, long a, long b, long c, long d) {
    bool installs = sandbox_before(SYS_prctl, option, a, b);
    int result = NEXT(prctl)(option, a, b, c, d);
    if (installs)
        sandbox_after(result == 0);
    return result;
}

#define BECOME(user, call)                                                                         \
    if ((user) != 0 && (user) != (uid_t)-1)                                                        \
        sandbox_vouch_for_modules();                                                               \
    return call

EXPORT int setuid(uid_t user) {
    BECOME(user, NEXT(setuid)(user));
}

EXPORT int seteuid(uid_t user) {
    BECOME(user, NEXT(seteuid)(user));
}

EXPORT int setreuid(uid_t real, uid_t effective) {
    BECOME(effective, NEXT(setreuid)(real, effective));
}

EXPORT int setresuid(uid_t real, uid_t effective, uid_t saved) {
    BECOME(effective, NEXT(setresuid)(real, effective, saved));
}
