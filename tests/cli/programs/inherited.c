/* Prints the state that a process inherits. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv) {
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            printf("ignored %d\n", number);
        if (sigismember(&blocked, number) == 1)
            printf("blocked %d\n", number);
    }
    for (int descriptor = 0; descriptor < 100; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0)
            printf("open %d\n", descriptor);
    for (int i = 0; i < argc; i++)
        printf("argument %s\n", argv[i]);
    printf("umask %o\n", umask(0));
    return 0;
}
