/* The program's own mappings must not land where a dead object was. */
#include "../testing.h"

int main(void) {
    char *object = malloc(4 * MIB); /* ALLOC */
    free(opaque(object));           /* FREE */
    void *hint = (void *)((uintptr_t)object / PAGE * PAGE);
    CHECK(mmap(hint, 4 * MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    READ(object + MIB); /* USE */
    return 0;
}
