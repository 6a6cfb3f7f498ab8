/* An ignored SIGSEGV that is merely sent does nothing, and the bug is still found. */
#include "../bug.h"

int main(void) {
    signal(SIGSEGV, SIG_IGN);
    signal(SIGBUS, SIG_IGN);
    kill(getpid(), SIGSEGV);
    raise(SIGBUS);
    use_after_free();
    return 0;
}
