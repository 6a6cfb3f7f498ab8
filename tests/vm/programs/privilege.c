/* Prints the processor's privilege level in every place that a program can run. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

static void *print_level(void *place) {
    unsigned segment = 0;
    char *copy = strdup(place);

    __asm__ volatile("mov %%cs, %0" : "=r"(segment));
    dprintf(STDOUT_FILENO, "%s %u\n", copy, segment & 3);
    free(copy);
    return NULL;
}

static void on_signal(int number) {
    print_level("handler");
}

int main(int argc, char **argv) {
    pthread_t thread;

    if (argc > 1) {
        print_level(argv[1]);
        if (strcmp(argv[1], "exec") != 0)
            return 0;
        if (setuid(NOBODY) == 0)
            execl("/proc/self/exe", argv[0], "unprivileged", NULL);
        return 1;
    }
    print_level("main");
    pthread_create(&thread, NULL, print_level, "thread");
    pthread_join(thread, NULL);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    if (fork() == 0) {
        print_level("child");
        _exit(0);
    }
    wait(NULL);
    execl("/proc/self/exe", argv[0], "exec", NULL);
    return 1;
}
