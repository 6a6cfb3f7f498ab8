/* Overruns whose findings must say something in particular. */
#include "../testing.h"

#include <poll.h>
#include <sys/stat.h>

enum {
    SIZE = 24,
    OTHER_SIZE = 40
};

static char out[PAGE];

static char *make(size_t size) {
    return opaque(malloc(size)); /* ALLOC */
}

/* Two objects that lie side by side in the canonical heap: at the same page of different views. */
static void make_neighbours(char **first, char **second) {
    const uintptr_t view = (uintptr_t)2 * MIB, apart = 48;
    static char *made[200];
    for (size_t count = 0; count < COUNT(made); count++) {
        made[count] = count < COUNT(made) / 8 ? make(SIZE) : opaque(malloc(SIZE + 1));
        for (size_t i = 0; i < count && i < COUNT(made) / 8; i++) {
            *first = made[i];
            *second = made[count];
            if (count >= COUNT(made) / 8 && (uintptr_t)(*second - *first) % view == apart)
                return;
        }
    }
    CHECK(false);
}

static void between_neighbours(const char *how) {
    char *first, *second;
    make_neighbours(&first, &second);
    if (is(how, "touching"))
        second[-1] = 0;
    if (is(how, "between"))
        second[-6] = 0;
    for (int i = 1; is(how, "both") && i <= 24; i++)
        second[-i] = 0;
    if (is(how, "by-libc"))
        memset(first, 0, 76);
    free(second);
    free(first);
}

int main(int argc, char **argv) {
    const char *what = argv[1];
    char *other = opaque(malloc(OTHER_SIZE)), *object = make(SIZE), *next = malloc(OTHER_SIZE);
    if (is(what, "heartbleed"))
        memcpy(out, object + 4, 200); /* HEARTBLEED */
    if (is(what, "terminator"))
        strcpy(object, opaque("twenty-four letters long")); /* TERMINATOR */
    if (is(what, "print"))
        printf("%s\n", (char *)memset(object, 'x', SIZE)); /* PRINT */
    if (is(what, "write"))
        write(STDOUT_FILENO, object, 100); /* WRITE */
    if (is(what, "fortified"))
        sprintf(malloc(SIZE), "%s and %s", what, "much more than it has room for");
    if (is(what, "stat"))
        stat("/", (struct stat *)object);
    if (is(what, "poll"))
        poll((struct pollfd *)object, 4, 0);
    if (is(what, "page-end"))
        read(open(argv[0], O_RDONLY), make((size_t)64 * PAGE) + (size_t)64 * PAGE - 8, 9);
    if (is(what, "long"))
        memset(make((size_t)64 * PAGE), 1, (size_t)66 * PAGE);
    if (is(what, "stray"))
        memset(object + PAGE + KIB, 0, 8);
    if (is(what, "under"))
        ((int *)object)[-1] = 7;
    if (is(what, "never-freed"))
        make(OTHER_SIZE)[-1] = 0;
    if (is(what, "empty-read"))
        READ(make(0)); /* EMPTY */
    if (is(what, "empty-write"))
        WRITE(make(0));
    if (is(what, "follow"))
        READ(((char **)object)[3] + 8);
    if (is(what, "null"))
        READ(opaque(NULL));
    if (is(what, "free-canary"))
        free(((char **)object)[3]);
    if (is(what, "neighbours"))
        between_neighbours(argv[2]);
    free(other);
    free(object);
    free(next);
    return 0;
}
