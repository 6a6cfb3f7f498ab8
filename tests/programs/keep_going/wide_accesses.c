/* Single instructions that touch two dead pages, or two dead objects, still complete. */
#include "../testing.h"

enum {
    SIZE = 3 * PAGE
};

int main(void) {
    static char copy[SIZE];
    char *source = filled(SIZE, 's');
    char *target = filled(SIZE, 't');
    free(opaque(source));
    free(opaque(target));

    char *boundary = source + PAGE + -(uintptr_t)source % PAGE;
    CHECK(*(volatile uint32_t *)(boundary - 2) == 0x73737373);
    memcpy(opaque(copy), source, SIZE);
    CHECK(all_bytes_are(copy, 's', SIZE));

    size_t count = 100;
    __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(count) : : "memory");
    CHECK(count == 0);
    puts("reached the end");
    return 0;
}
