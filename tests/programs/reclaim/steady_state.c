/* Allocates with a fixed number of live objects, and prints memory and mappings early and late.
 *
 * Arguments: how many to allocate, and one in how many survives for good (0 for none). */
#include "../memory_use.h"

int main(int argc, char **argv) {
    static char *live[1000];
    long count = strtol(argv[1], NULL, 10);
    long survivor_every = strtol(argv[2], NULL, 10);
    uint64_t state = 1;
    for (long i = 1; i <= count; i++) {
        size_t slot = next_random(&state) % COUNT(live);
        if (survivor_every == 0 || i % survivor_every != 0) {
            free(live[slot]);
        }
        live[slot] = filled(24, 'l');
        if (i == count / 5 || i == count) {
            printf("%ld %ld\n", memory_kib(), mapping_count());
        }
    }
    return 0;
}
