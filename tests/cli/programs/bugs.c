/* Commits the bugs that its arguments name, in order. Other arguments are ignored. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile char sink;
static char *kept;

static void stale_read(void) {
    kept = malloc(24); /* ALLOC */
    free(kept);        /* FREE */
    sink = kept[8];    /* USE */
}

static void stale_write(void) {
    char *text = malloc(40);
    free(text);
    text[1] = 'x';
}

static void free_twice(void) {
    char *text = malloc(16);
    free(text);
    free(text);
}

/* Two bugs that differ in nothing but their lines. */
static void twins(void) {
    char *text = malloc(16);
    free(text);
    sink = text[0];
    sink = text[0];
}

static void drop(char *text) {
    free(text);
}

static void call_out(void) {
    char *text = malloc(16);
    drop(text);     /* CALL */
    sink = text[0]; /* CARRY-ON */
}

static void leak(void) {
    for (int i = 0; i < 3; i++)
        kept = malloc(100);
    kept = NULL;
}

static void churn(void) {
    for (int i = 0; i < 100000; i++)
        free(malloc(8));
}

static void crash(void) {
    *(volatile char *)16 = 0; /* CRASH */
}

static void wait_for_go(void) {
    fclose(fopen("waiting", "w"));
    for (int i = 0; i < 12000 && access("go", F_OK) != 0; i++)
        usleep(10000);
}

static void detach(void) {
    if (fork() != 0)
        exit(0);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
}

static const struct {
    const char *name;
    void (*run)(void);
} STEPS[] = {
    {"read", stale_read},   {"write", stale_write}, {"twice", free_twice}, {"twins", twins},
    {"call-out", call_out}, {"leak", leak},         {"churn", churn},      {"crash", crash},
    {"wait", wait_for_go},  {"detach", detach},
};

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        for (size_t step = 0; step < sizeof STEPS / sizeof *STEPS; step++)
            if (strcmp(argv[i], STEPS[step].name) == 0)
                STEPS[step].run();
    puts("done");
    return 0;
}
