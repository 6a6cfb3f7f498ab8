#include "os/check.h"

#include "base/text.h"
#include "os/sys.h"

#include <unistd.h>

/* By SIGKILL, which neither a handler nor a test can mistake for the program's own end. */
void check_fail(const char *file, int line, const char *condition) {
    char message[256];
    struct text text = TEXT_IN(message);
    text_add(&text, "dangzero: assertion failed: %s:%d: %s\n", file, (int64_t)line, condition);
    sys(SYS_write, STDERR_FILENO, message, text.length);
    sys(SYS_kill, sys(SYS_getpid), SIGKILL);
    sys_exit(128 + SIGKILL);
}

bool check_signals_are_blocked(void) {
    signal_set exempt =
        FAULT_SIGNALS | signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(STOP_SIGNAL);
    return (sys_signal_mask(SIG_BLOCK, 0) | exempt) == ALL_SIGNALS;
}
