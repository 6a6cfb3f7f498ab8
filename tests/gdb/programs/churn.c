/* Frees many objects from one line, and then uses one of them.
 *
 * churn COUNT VICTIM [FILE]: FILE makes the next run differ, in the way that its name says. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct job {
    long number;
};

struct job *volatile kept;
void *volatile escaped;
volatile long sink;

APART static struct job *start(long number) {
    struct job *job = malloc(sizeof *job); /* ALLOC */
    job->number = number;
    return job;
}

APART static void retire(struct job *job, long round) {
    free(job); /* FREE */
    sink = round;
    escaped = job;
}

static int is_second_run(const char *file, const char *difference) {
    return strcmp(file, difference) == 0 && open(file, O_CREAT | O_EXCL, 0600) < 0;
}

int main(int argc, char **argv) {
    long count = atol(argv[1]), victim = atol(argv[2]);
    const char *file = argc > 3 ? argv[3] : "";
    if (victim < 0 && scanf("%ld", &victim) != 1)
        return 1;
    if (is_second_run(file, "ends-early"))
        return 0;
    for (long i = is_second_run(file, "allocates-more") ? count : 0; i > 0; i--)
        escaped = malloc(100); /* EXTRA */
    victim += is_second_run(file, "picks-another");
    for (long round = 0; round < count; round++) {
        struct job *job = start(round);
        if (round == victim)
            kept = job;
        retire(job, round);
    }
    return (int)kept->number; /* USE */
}
