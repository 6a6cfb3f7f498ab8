/* A program with an allocator of its own. */
#include <stddef.h>
#include <stdio.h>

static _Alignas(16) char heap[1 << 16];
static size_t used;

void *malloc(size_t size) {
    void *object = heap + used;
    used += (size + 15) & ~(size_t)15;
    return object;
}

void free(void *object) {
    (void)object;
}

int main(void) {
    puts("done");
    return 0;
}
