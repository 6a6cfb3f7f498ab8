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

static void map_own_file(void) {
    map_over(MAP_PRIVATE);
    int file = open("/proc/self/exe", O_RDONLY);
    CHECK(mmap(pages, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, -1, 0) == MAP_FAILED);
    CHECK(mmap(pages, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == pages);
    CHECK(memcmp(pages + 1, "ELF", 3) == 0 && pages[PAGE] == 'b');
    CHECK(read(file, pages, 1) < 0 && errno == EFAULT);
}

int main(int argc, char **argv) {
    int flags = is(argv[1], "shared") ? MAP_SHARED : MAP_PRIVATE;
    map_own_file();
    fork_and_write(flags);
    free(object);

    map_over(flags);
    size_t offset = pages - object;
    char *grown = realloc(object, SIZE + 1);
    CHECK(all_bytes_are(grown + offset, 'b', LENGTH));
    for (int i = 0; i < 300; i++) {
        char *later = calloc(1, SIZE);
        CHECK(all_bytes_are(later, 0, SIZE));
        later = realloc(memset(later, 'd', SIZE), SIZE);
        CHECK(all_bytes_are(later, 'd', SIZE));
        free(later);
    }
    return 0;
}
