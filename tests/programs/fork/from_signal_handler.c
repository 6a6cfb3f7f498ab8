/* _Fork is safe in a signal handler, even one that interrupted malloc. */
#include "../testing.h"

#include <sys/time.h>

static char *object;
static volatile sig_atomic_t forks;

static void arm_timer(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 700}, NULL);
}

static void on_alarm(int number) {
    pid_t child = _Fork();
    if (child == 0) {
        CHECK(READ(object) == 'p');
        WRITE(object);
        _exit(0);
    }
    CHECK(status_of(child) == 0 && READ(object) == 'p');
    if (++forks < 30) {
        arm_timer();
    }
}

int main(void) {
    object = filled(100, 'p');
    signal(SIGALRM, on_alarm);
    arm_timer();
    for (size_t size = 1; forks < 30; size = size * 7 % 50021) {
        churn(1, size);
    }
    return 0;
}
