/* Scans meet threads that start, exit, fork, spawn, change their ids and map memory. */
#include "../fork/check_fork.h"

#include <stdatomic.h>

static atomic_bool done;

static void *brief(void *unused) {
    churn(20, 24);
    return NULL;
}

static void start_and_exit(void) {
    pthread_detach(start_thread(brief, NULL));
    join(start_thread(brief, NULL));
}

static void spawn(void) {
    CHECK(system("exit 0") == 0);
}

/* glibc signals every thread for this. */
static void change_ids(void) {
    CHECK(setgid(getgid()) == 0);
}

static void map_and_unmap(void) {
    char *area = mmap(NULL, 16 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(area, 1, 16 * PAGE);
    mprotect(area, 8 * PAGE, PROT_NONE);
    munmap(area, 16 * PAGE);
}

static void *repeat(void *action) {
    for (int round = 0; round < 300 && !done; round++) {
        ((void (*)(void))action)();
        churn(20, 100);
    }
    return NULL;
}

int main(void) {
    void (*const actions[])(void) = {start_and_exit, check_fork, spawn, change_ids, map_and_unmap};
    pthread_t threads[COUNT(actions)];
    for (size_t i = 0; i < COUNT(actions); i++) {
        threads[i] = start_thread(repeat, actions[i]);
    }
    churn(20000, 24);
    done = true;
    for (size_t i = 0; i < COUNT(actions); i++) {
        join(threads[i]);
    }
    return 0;
}
