/* Appends the number of each signal that it gets to the file `log`, and ends at SIGUSR2. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int log_file;

static void on_signal(int number) {
    char byte = (char)number;
    if (write(log_file, &byte, 1) != 1 || number == SIGUSR2)
        _exit(0);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "own-group") == 0)
        setpgid(0, 0);
    log_file = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    struct sigaction action = {.sa_handler = on_signal};
    sigfillset(&action.sa_mask);
    const int logged[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGCONT};
    for (size_t i = 0; i < sizeof logged / sizeof *logged; i++)
        sigaction(logged[i], &action, NULL);

    FILE *pid = fopen("pid.new", "w");
    fprintf(pid, "%d", getpid());
    fclose(pid);
    rename("pid.new", "pid");
    alarm(300);
    for (;;)
        pause();
}
