/* Writes that only a canary shows. The argument names one. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

volatile long sink;
char *volatile kept;
volatile int last = 10;

APART static void fill(volatile char *name, int length) {
    for (int i = 0; i < length; i++) {
        name[i] = 'x'; /* LOOP */
        sink++;
    }
}

static void loop(void) {
    for (int round = 0; round < 3000; round++) {
        char *name = malloc(10);
        fill(name, round == 2345 ? 11 : 10);
        free(name);
    }
}

static void counter(void) {
    volatile int *counts = calloc(10, sizeof *counts);
    __atomic_fetch_add(&counts[last], 1, __ATOMIC_RELAXED); /* COUNTER */
    sink++;
    free((void *)counts);
}

static void at_exit(void) {
    kept = malloc(10);
    kept[last] = 0; /* EXIT */
    sink++;
}

static void before(void) {
    kept = malloc(10);
    kept[last - 11] = 0; /* BEFORE */
    free(kept);
}

static void large(void) {
    kept = malloc(200010);
    kept[200000 + last] = 0; /* LARGE */
    free(kept);
}

static void *scribble(void *name) {
    fill(name, 11);
    return NULL;
}

static void thread(void) {
    pthread_t other;
    kept = malloc(10);
    pthread_create(&other, NULL, scribble, kept);
    pthread_join(other, NULL);
    free(kept);
}

/* Jumps over its own canary, and into that of the object that lies behind it. */
static void far(void) {
    enum {
        PAGE = 4096,
        COUNT = 400
    };
    static char *objects[COUNT];
    for (int i = 0; i < COUNT; i++)
        objects[i] = malloc(10);
    for (int i = 1; i < COUNT; i++) {
        long distance = (objects[i] - objects[0]) % (PAGE * 512);
        if (distance > 0 && distance < PAGE / 2) {
            objects[0][distance + last] = 0; /* FAR */
            free(objects[i]);
        }
    }
}

static void child(void) {
    if (fork() == 0) {
        loop();
        _exit(0);
    }
    wait(NULL);
}

static void kernel(void) {
    long written = SYS_getrandom;
    kept = malloc(10);
    __asm__ volatile("syscall"
                     : "+a"(written)
                     : "D"(kept), "S"(16), "d"(0)
                     : "rcx", "r11", "memory");
    free(kept);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {
#define CASE(function) {#function, function}
        CASE(loop), CASE(counter), CASE(at_exit), CASE(large),  CASE(thread),
        CASE(far),  CASE(child),   CASE(kernel),  CASE(before),
    };
    for (size_t i = 0; argc > 1 && i < sizeof CASES / sizeof *CASES; i++)
        if (strcmp(argv[1], CASES[i].name) == 0)
            CASES[i].run();
    return 0;
}
