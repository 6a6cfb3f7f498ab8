/* Parent and child see none of each other's writes, allocations or frees. */
#include "ways.h"

static const size_t sizes[] = {1, 24, 1000, 5000, 30000, 200000};
static char *objects[600];
static int to_child[2], unused_descriptor;

static int lowest_unused_descriptor(void) {
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

static size_t size_of(size_t index) {
    return sizes[index % COUNT(sizes)];
}

static void replace_contents(int old, int new) {
    for (size_t i = 0; i < COUNT(objects); i++) {
        CHECK(all_bytes_are(objects[i], old, size_of(i)));
        if (i % 5 == 0) {
            free(objects[i]);
            objects[i] = malloc(size_of(i));
        }
        memset(objects[i], new, size_of(i));
    }
}

static int child_body(void *unused) {
    char byte = 0;
    CHECK(lowest_unused_descriptor() == unused_descriptor);
    CHECK(read(to_child[0], &byte, 1) == 1);
    replace_contents('a', 'c');
    replace_contents('c', 'd');
    return 0;
}

int main(int argc, char **argv) {
    for (size_t i = 0; i < COUNT(objects); i++) {
        objects[i] = filled(size_of(i), 'z');
    }
    replace_contents('z', 'a');
    CHECK(pipe(to_child) == 0);
    unused_descriptor = lowest_unused_descriptor();
    pid_t child = start_child(argv[1], child_body);
    CHECK(lowest_unused_descriptor() == unused_descriptor);
    replace_contents('a', 'p');
    CHECK(write(to_child[1], "", 1) == 1);
    CHECK(status_of(child) == 0);
    replace_contents('p', 'q');
    return 0;
}
