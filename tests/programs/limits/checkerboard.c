/* Frees every other one of many objects, which splits the most mappings, and then needs some. */
#include "../memory_use.h"

enum {
    OWN_MAPPINGS = 2000
};

static void *idle(void *unused) {
    return NULL;
}

int main(int argc, char **argv) {
    size_t size = strtoul(argv[1], NULL, 10);
    long count = strtol(argv[2], NULL, 10);
    long **objects = calloc(count, sizeof *objects);
    for (long i = 0; i < count; i++) {
        CHECK((objects[i] = malloc(size)) != NULL);
        *objects[i] = i;
    }
    for (long i = 0; i < count; i += 2) {
        free(objects[i]);
    }
    churn(1000, size);

    for (int i = 0; i < OWN_MAPPINGS; i++) {
        int protection = i % 2 ? PROT_READ : PROT_NONE;
        CHECK(mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    }
    join(start_thread(idle, NULL));
    pid_t child = fork();
    for (long i = 1; i < count; i += 2) {
        CHECK(*objects[i] == i);
    }
    if (child == 0) {
        _exit(0);
    }
    return status_of(child);
}
