/* The bug is in a thread with the smallest stack that the system allows. */
#include "../testing.h"

#include <limits.h>

static void *body(void *unused) {
    char *object = malloc(24); /* ALLOC */
    free(opaque(object));      /* FREE */
    churn(3000, 24);
    READ(object + 8); /* USE */
    return NULL;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, body, NULL) == 0);
    join(thread);
    return 0;
}
