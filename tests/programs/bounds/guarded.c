/* For --bounds. */
#include "../testing.h"

#include <sys/syscall.h>

static char *make(size_t size) {
    return opaque(malloc(size)); /* ALLOC */
}

static bool is_readable(const char *address) {
    static int ends[2];
    char byte;
    CHECK(ends[1] || pipe(ends) == 0);
    return syscall(SYS_write, ends[1], address, 1) == 1 && read(ends[0], &byte, 1) == 1;
}

static bool is_guarded(const char *object, size_t size, bool after) {
    return !is_readable(after ? object + (size + 15) / 16 * 16 : object - 1);
}

/* Objects keep their contents and their guards through reuse, realloc and fork. */
static void reshuffle(bool after, int rounds) {
    static char *objects[500];
    static size_t sizes[COUNT(objects)];
    for (int round = 0; round < rounds; round++) {
        size_t i = random() % COUNT(objects), size = random() % (1 << random() % 19) + 1;
        CHECK(all_bytes_are(objects[i], (char)i & 0x7f, sizes[i]));
        objects[i] = realloc(objects[i], size);
        CHECK(all_bytes_are(objects[i], (char)i & 0x7f, size < sizes[i] ? size : sizes[i]));
        memset(objects[i], (char)i & 0x7f, sizes[i] = size);
        CHECK((uintptr_t)objects[i] % 16 == 0 && is_guarded(objects[i], size, after));
        char *empty = make(0);
        CHECK(!is_readable(empty));
        free(empty);
    }
    pid_t child = fork();
    for (size_t i = 0; i < COUNT(objects); i++)
        CHECK(!sizes[i] || is_guarded(objects[i], sizes[i], after));
    if (child == 0) {
        for (size_t size = 0; size < 9000; size += 50)
            CHECK(!size ? !is_readable(make(0)) : is_guarded(make(size), size, after));
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv) {
    const char *what = argv[1];
    bool after = is(argv[2], "after");
    size_t size = argc > 3 ? strtoul(argv[3], NULL, 10) : 32;
    if (is(what, "churn")) {
        reshuffle(after, (int)size);
        return 0;
    }
    for (int i = 0; is(what, "rare") && i < 40000; i++)
        opaque(malloc(32));
    char *object = make(size), *target = after ? object + size : object - 1;
    if (is(what, "freed")) {
        free(object); /* FREE */
        target = after ? object + size - 1 : object;
    }
    is(what, "write") ? WRITE(target) : READ(target); /* USE */
    puts("went on");
    return 0;
}
