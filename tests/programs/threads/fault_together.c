/* Two threads use a freed object at the same moment. */
#include "../testing.h"

#include <stdatomic.h>

static atomic_int ready;

static void *use(void *object) {
    for (ready++; ready < 2;) {
    }
    READ((char *)object + 8); /* USE */
    return NULL;
}

int main(void) {
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */
    pthread_t other = start_thread(use, object);
    use(object);
    join(other);
    return 0;
}
