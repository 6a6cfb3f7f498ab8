/* Forks in a thread whose stack, and so its thread-local storage, came from malloc. */
#include "check_fork.h"

static void *body(void *unused) {
    check_fork();
    return NULL;
}

int main(int argc, char **argv) {
    const size_t size = 32 * KIB;
    void *stack = is(argv[1], "aligned") ? valloc(size) : malloc(size);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, stack, size) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, body, NULL) == 0);
    join(thread);
    return 0;
}
