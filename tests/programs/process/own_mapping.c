/* The program maps something over whole pages of its own object. */
#include "../testing.h"

enum {
    SIZE = 60000,
    LENGTH = 2 * PAGE
};

static char *object, *pages;

static void map_over(int flags) {
    object = filled(SIZE, 'a');
    pages = object + -(uintptr_t)object % PAGE;
    CHECK(mmap(pages, LENGTH, PROT_READ | PROT_WRITE, flags | MAP_FIXED | MAP_ANONYMOUS, -1, 0) ==
          pages);
    CHECK(all_bytes_are(pages, 0, LENGTH) && pages[LENGTH] == 'a');
    memset(pages, 'b', LENGTH);
}

static void fork_and_write(int flags) {
    map_over(flags);
    pid_t child = fork();
    if (child == 0) {
        CHECK(all_bytes_are(pages, 'b', LENGTH));
        pages[0] = pages[LENGTH] = 'c';
        free(object);
        _exit(0);
    }
    CHECK(status_of(child) == 0 && pages[LENGTH] == 'a');
    CHECK(pages[0] == (flags == MAP_SHARED ? 'c' : 'b'));
}

int main(void) {
    fork_and_write(MAP_PRIVATE);
    free(object);
    fork_and_write(MAP_SHARED);

    map_over(MAP_PRIVATE);
    size_t offset = pages - object;
    char *grown = realloc(object, SIZE + 1);
    CHECK(all_bytes_are(grown + offset, 'b', LENGTH));
    for (int i = 0; i < 3000; i++) {
        char *later = calloc(1, SIZE);
        CHECK(all_bytes_are(later, 0, SIZE));
        later = realloc(memset(later, 'd', SIZE), SIZE);
        CHECK(all_bytes_are(later, 'd', SIZE));
        free(later);
    }
    return 0;
}
