/* The program takes nearly every mapping for itself, and then allocates. */
#include "../memory_use.h"

enum {
    SPARE = 200
};

int main(void) {
    long wanted = proc_field("/proc/sys/vm/max_map_count", "%ld") - mapping_count() - SPARE;
    char *area = mmap(NULL, wanted * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long page = 1; page < wanted; page += 2) {
        CHECK(mprotect(area + page * PAGE, PAGE, PROT_READ) == 0);
    }

    static char *objects[200 * 1000];
    for (size_t i = 0; i < COUNT(objects); i++) {
        objects[i] = filled(500, (int)i);
    }
    for (size_t i = 0; i < COUNT(objects); i++) {
        CHECK(all_bytes_are(objects[i], (int)i, 500));
        free(objects[i]);
    }
    return 0;
}
