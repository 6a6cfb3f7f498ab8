/* Thread 2 allocates, thread 3 frees, and thread 1 uses the object when both are gone. */
#include "../testing.h"

static void *allocate(void *unused) {
    return opaque(malloc(24)); /* ALLOC */
}

static void *release(void *object) {
    free(object); /* FREE */
    return NULL;
}

int main(void) {
    char *object = join(start_thread(allocate, NULL));
    join(start_thread(release, object));
    READ(object + 8); /* USE */
    return 0;
}
