/* A threaded program that has used up its descriptors allocates and forks. */
#include "../fork/check_fork.h"

#include <sys/resource.h>

static void *idle(void *unused) {
    pause();
    return NULL;
}

int main(void) {
    start_thread(idle, NULL);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    churn(3000, 24);
    check_fork();
    return 0;
}
