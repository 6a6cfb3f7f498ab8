/* Forks in a thread whose stack, and so its thread-local storage, came from malloc. */
#include "check_fork.h"

static void *body(void *unused) {
    check_fork();
    return NULL;
}

int main(void) {
    const size_t size = 30 * KIB;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, malloc(size), size) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, body, NULL) == 0);
    join(thread);
    return 0;
}
