/* Frees what mmap returned. */
#include "../testing.h"

int main(void) {
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    free(opaque(page)); /* USE */
    return 0;
}
