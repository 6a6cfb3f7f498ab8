/* The overrun object is never freed and the process never runs its exit handlers. */
#include "../testing.h"

static void *idle(void *unused) {
    return NULL;
}

int main(int argc, char **argv) {
    static char *objects[3000];
    if (argc > 1 && is(argv[1], "threaded")) {
        join(start_thread(idle, NULL));
    }
    const size_t victim = COUNT(objects) / 2;
    for (size_t i = 0; i < COUNT(objects); i++) {
        objects[i] = malloc(24); /* ALLOC */
    }
    opaque(objects[victim])[24] = '\0';
    for (size_t i = 0; i < COUNT(objects); i++) {
        if (i != victim) {
            free(objects[i]);
        }
    }
    _exit(0);
}
