/* The program handles faults of its own, as a JVM does, installed in the way named. Then the bug.
 */
#include "../bug.h"

static char *page;
static volatile sig_atomic_t handled;

static void unprotect(int number) {
    CHECK(handled++ == 0);
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

static void install(const char *way) {
    if (is(way, "sigaction")) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = unprotect}, NULL);
        sigaction(SIGBUS, &(struct sigaction){.sa_handler = unprotect}, NULL);
    } else if (is(way, "signal")) {
        signal(SIGSEGV, unprotect);
    } else if (is(way, "sysv_signal")) {
        sysv_signal(SIGSEGV, unprotect);
    } else {
        sigset(SIGSEGV, unprotect);
    }
}

int main(int argc, char **argv) {
    install(argv[1]);
    page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    WRITE(page);
    CHECK(handled == 1);
    use_after_free();
    return 0;
}
