/* Memory that is never touched costs nothing, through calloc, realloc and fork. */
#include "../memory_use.h"

int main(void) {
    const size_t size = 200UL * MIB;
    long before = memory_kib();
    char *table = opaque(calloc(size, 1));
    CHECK(table != NULL);
    WRITE(table + size - 1);
    pid_t child = fork();
    if (child == 0) {
        _exit(READ(table + size - 1) != 'w');
    }
    CHECK(status_of(child) == 0);
    table = opaque(realloc(table, size + size / 2));
    CHECK(READ(table + size - 1) == 'w');
    CHECK(memory_kib() - before < 32 * KIB);
    free(table);
    return 0;
}
