/* Correct programs that get in the way of the last checks, most with threads that use the heap. */
#include "../testing.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>

enum {
    BUFFERS = 4000,
    LARGE = 140001
};

static void *buffers[BUFFERS];
static sem_t go;

static void *free_buffers(void *unused) {
    sem_wait(&go);
    usleep(500);
    for (int i = 0; i < BUFFERS; i++)
        free(buffers[i]);
    pause();
    return unused;
}

static void *keep_changing(void *seed) {
    uint64_t state = (uintptr_t)seed;
    void *own[64] = {0};
    for (;;) {
        void **slot = &own[next_random(&state) % COUNT(own)];
        size_t size = next_random(&state) % (next_random(&state) % 16 ? 200 : 2 * LARGE) + 1;
        *slot = memset(realloc(*slot, size), 'x', size);
    }
}

/* The worker takes the processor in the middle of the checks. */
static void race_with_frees(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = malloc(LARGE);
    sem_init(&go, 0, 0);
    start_thread(free_buffers, NULL);
    setpriority(PRIO_PROCESS, gettid(), 19);
    sem_post(&go);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    if (is(arguments[1], "frees")) {
        race_with_frees();
        return 0;
    }
    if (is(arguments[1], "displaced"))
        return (int)syscall(SYS_rt_sigaction, SIGSEGV, (void *[4]){_exit}, NULL, sizeof(long));
    if (is(arguments[1], "protected"))
        return (int)syscall(SYS_mprotect, (uintptr_t)malloc(100) / PAGE * PAGE, PAGE, PROT_NONE);
    for (uintptr_t seed = 1; seed <= 3; seed++)
        start_thread(keep_changing, (void *)seed);
    if (is(arguments[1], "exit"))
        return usleep(20000);
    ualarm(20000, 0);
    keep_changing(&go);
}
