#include "interpose/sandbox.h"

#include "os/process.h"
#include "os/symbols.h"
#include "os/sys.h"

#include <linux/prctl.h>

void sandbox_notice(long number, long first) {
    if (number == SYS_seccomp || (number == SYS_prctl && (int)first == PR_SET_SECCOMP))
        process.is_sandboxed = true;
}

EXPORT int prctl(int option, long a, long b, long c, long d) {
    sandbox_notice(SYS_prctl, option);
    return NEXT(prctl)(option, a, b, c, d);
}
