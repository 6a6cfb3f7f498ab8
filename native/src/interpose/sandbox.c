/* prctl, by which a program installs a seccomp filter. */
#include "process/sandbox.h"
#include "os/symbols.h"
#include "os/sys.h"

EXPORT int prctl(int option, long a, long b, long c, long d) {
    sandbox_notice(SYS_prctl, option);
    return NEXT(prctl)(option, a, b, c, d);
}
