/* One bug for each argument, all of which Valgrind reports too. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile size_t sink;

static char *make_name(size_t size) {
    char *name = malloc(size);
    memset(name, 'n', size - 1);
    name[size - 1] = 0;
    return name;
}

static void drop_name(char *name) {
    free(name);
}

static char *stale_name(size_t size) {
    char *name = make_name(size);
    drop_name(name);
    return name;
}

static void reads(void) {
    sink = *(long *)stale_name(24);
}

static void writes(void) {
    *(short *)stale_name(24) = 1;
}

static void measures(void) {
    sink = strlen(stale_name(24));
}

static void searches(void) {
    sink = (size_t)strchr(stale_name(24), 'x');
}

static void copies(void) {
    char copy[24];
    memcpy(copy, stale_name(24), sizeof copy);
}

static void compares(void) {
    sink = memcmp(stale_name(24), "nnnn", 4);
}

static void prints(void) {
    char text[64];
    snprintf(text, sizeof text, "<%s>", stale_name(24));
}

static void frees_twice(void) {
    free(stale_name(24));
}

static void frees_inside(void) {
    char *name = make_name(24);
    free(name + 8);
    free(name);
}

static void sends(void) {
    int ends[2];
    pipe(ends);
    write(ends[1], stale_name(24), 8);
}

static void opens(void) {
    open(stale_name(24), O_RDONLY);
}

static void streams(void) {
    int ends[2];
    pipe(ends);
    FILE *stream = fdopen(ends[1], "w");
    setvbuf(stream, NULL, _IONBF, 0);
    fwrite(stale_name(24), 1, 8, stream);
}

static void leaks(void) {
    void *volatile none = NULL;
    void *aligned;
    for (int round = 0; round < 8; round++) {
        sink = (size_t)strdup("lost");
        sink = (size_t)realloc(none, 40);
        sink = (size_t)aligned_alloc(64, 64);
        sink = posix_memalign(&aligned, 64, 64);
    }
}

#define BUG(name)                                                                                  \
    { #name, name }

static const struct {
    const char *name;
    void (*commit)(void);
} bugs[] = {
    BUG(reads),   BUG(writes), BUG(measures), BUG(searches),    BUG(copies),
    BUG(prints),  BUG(sends),  BUG(compares), BUG(frees_twice), BUG(frees_inside),
    BUG(streams), BUG(opens),  BUG(leaks),
};

int main(int count, char **words) {
    for (int word = 1; word < count; word++)
        for (size_t bug = 0; bug < sizeof bugs / sizeof *bugs; bug++)
            if (strcmp(words[word], bugs[bug].name) == 0)
#line 1000 /* fixtures/format-1.supp names this line */
                bugs[bug].commit();
    puts("finished");
    return 0;
}
