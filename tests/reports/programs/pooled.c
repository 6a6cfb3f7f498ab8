/* Reads a chunk that went back to its pool. */
#include <dangzero.h>

static long pool[8];

int main(void) {
    long *chunk = dangzero_pool_alloc(pool, &pool[4], 32);
    dangzero_pool_free(pool, chunk); /* FREE */
    return (int)chunk[1];
}
