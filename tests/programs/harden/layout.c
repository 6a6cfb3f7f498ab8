/* Prints how objects of one size lie: the share of neighbours in order, the share of pages after
 * them that cannot be read, and the first few distances. */
#include "../testing.h"

enum {
    SIZE = 1000,
    OBJECTS = 20000
};

static char *objects[OBJECTS];

static bool is_readable(const char *address, int file) {
    return pwrite(file, address, 1, 0) == 1;
}

static int by_address(const void *left, const void *right) {
    return (*(char **)left > *(char **)right) - (*(char **)left < *(char **)right);
}

static double share_in_order(void) {
    int in_order = 0;
    for (size_t i = 1; i < COUNT(objects); i++) {
        in_order += labs(objects[i] - objects[i - 1]) < 2 * SIZE;
    }
    return (double)in_order / OBJECTS;
}

static double share_of_guards(void) {
    int file = memfd_create("probe", 0);
    long pages = 0;
    long guards = 0;
    qsort(objects, COUNT(objects), sizeof *objects, by_address);
    for (size_t i = 1; i < COUNT(objects); i++) {
        uintptr_t last = (uintptr_t)objects[i] / PAGE;
        uintptr_t page = (uintptr_t)objects[i - 1] / PAGE + 1;
        for (; page <= last && last - page < 16; page++) {
            pages++;
            guards += !is_readable((char *)(page * PAGE), file);
        }
    }
    return (double)guards / pages;
}

int main(void) {
    for (size_t i = 0; i < COUNT(objects); i++) {
        objects[i] = filled(SIZE, 'x');
    }
    for (int i = 1; i < 16; i++) {
        printf("%td,", objects[i] - objects[0]);
    }
    printf(" %f", share_in_order());
    printf(" %f\n", share_of_guards());
    return 0;
}
