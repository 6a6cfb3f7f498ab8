/* A scan must neither trip over the program's odd mappings nor fill its empty ones. */
#include "../memory_use.h"

int main(void) {
    const int writable = PROT_READ | PROT_WRITE;
    const int sparse = MAP_ANONYMOUS | MAP_NORESERVE;
    long before = memory_kib();
    int empty_file = memfd_create("empty", 0);
    CHECK(mmap(NULL, MIB, writable, MAP_SHARED, empty_file, 0) != MAP_FAILED);
    CHECK(mmap(NULL, MIB, writable, MAP_PRIVATE, empty_file, 0) != MAP_FAILED);
    WRITE(mmap(NULL, 64UL * KIB * MIB, writable, MAP_PRIVATE | sparse, -1, 0));
    WRITE(mmap(NULL, 128 * MIB, writable, MAP_SHARED | sparse, -1, 0));
    CHECK(mprotect(valloc(4 * PAGE), PAGE, PROT_NONE) == 0);
    churn(5000, 24);
    CHECK(memory_kib() - before < 32 * KIB);
    return 0;
}
