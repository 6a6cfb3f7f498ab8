/* Prints what a library could easily disturb: descriptors, threads, signal handlers. */
#include "../memory_use.h"

int main(void) {
    CHECK(errno == 0);
    churn(3000, 24);
    for (int i = 0; i < 8; i++) {
        printf("descriptor %d\n", open("/dev/null", O_RDONLY));
    }
    printf("%ld threads\n", proc_field("/proc/self/status", "Threads: %ld"));
    printf("no children: %d\n", wait(NULL) < 0 && errno == ECHILD);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0) {
            CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
        }
    }
    return 0;
}
