/* A pool that Valgrind can see into. With -DNO_POOL, a request that is about no pool. */
#include <stdlib.h>
#include <valgrind/memcheck.h>

int main(void) {
    char *pool = malloc(4096);
#ifdef NO_POOL
    VALGRIND_MAKE_MEM_DEFINED(pool, 4096);
#else
    VALGRIND_CREATE_MEMPOOL(pool, 0, 0);
    VALGRIND_MEMPOOL_ALLOC(pool, pool + 16, 16);
    VALGRIND_MEMPOOL_FREE(pool, pool + 16);
#endif
    free(pool);
}
