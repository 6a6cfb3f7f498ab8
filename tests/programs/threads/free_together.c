/* Two threads free one object at the same moment. */
#include "../testing.h"

#include <stdatomic.h>

static atomic_int ready;

static void *release(void *object) {
    for (ready++; ready < 2;) {
    }
    free(object); /* FREE */ /* USE */
    return NULL;
}

int main(void) {
    char *object = opaque(malloc(24)); /* ALLOC */
    pthread_t other = start_thread(release, object);
    release(object);
    join(other);
    return 0;
}
