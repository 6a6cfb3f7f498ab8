/* One leak with two stacks, the smaller first. */
#include "../hiding.h"

static void *checked_malloc(size_t size) {
    return malloc(size);
}

static void lose(size_t size) {
    opaque(checked_malloc(size));
}

static void rarely(void) {
    lose(10);
}

static void often(void) {
    for (int i = 0; i < 1000; i++)
        lose(1000);
}

int main(void) {
    rarely();
    often();
    wipe_traces();
    return 0;
}
