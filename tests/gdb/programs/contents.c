/* Objects whose places are taken by others before they are used. The argument names a case. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct job {
    long id;
    char tag[16];
};

volatile long sink;
struct job *live;

static void churn(long count, size_t size) {
    for (long i = 0; i < count; i++)
        free(memset(malloc(size), 0xee, size));
}

int main(int argc, char **argv) {
    const char *name = argv[argc - 1];
    if (strcmp(name, "waits") == 0) {
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        getchar();
    }
    long count = strcmp(name, "long") == 0 ? 1000 : strcmp(name, "large") == 0 ? 10000 : 1;
    struct job *jobs = malloc(count * sizeof *jobs);
    for (long i = 0; i < count; i++)
        jobs[i] = (struct job){42 + i, "job-42"};
    char *tag = jobs->tag;
    live = calloc(1, sizeof *live);
    free(jobs);
    churn(2000, strcmp(name, "old") == 0 ? 10000 : sizeof *jobs);
    if (strcmp(name, "again") == 0)
        free(jobs);
    else
        sink = jobs->id + (tag != NULL);
    sink = jobs[count - 1].id;
    return 0;
}
