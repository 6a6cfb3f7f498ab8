#include "process/sandbox.h"

#include "os/process.h"
#include "os/sys.h"

#include <linux/prctl.h>

void sandbox_notice(long number, long first) {
    if (number == SYS_seccomp || (number == SYS_prctl && (int)first == PR_SET_SECCOMP))
        process.is_sandboxed = true;
}
