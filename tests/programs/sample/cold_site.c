/* One bad object from a rarely taken path, among ten million from hot ones.
 *
 * With the argument "xmalloc", every object comes through one wrapper. */
#include "../testing.h"

enum {
    HOT_OBJECTS = 10 * 1000 * 1000
};

static NOINLINE void *xmalloc(size_t size) {
    void *object = malloc(size);
    CHECK(object != NULL);
    return object;
}

static void *(*allocate)(size_t) = malloc;

static NOINLINE void handle_request(void) {
    char *header = opaque(allocate(24));
    char *body = opaque(allocate(200));
    free(header);
    free(body);
}

static NOINLINE char *handle_error(void) {
    char *object = allocate(24); /* ALLOC */
    free(opaque(object));        /* FREE */
    return object;
}

int main(int argc, char **argv) {
    char *dangling = NULL;
    if (is(argv[1], "xmalloc")) {
        allocate = xmalloc;
    }
    for (int i = 0; i < HOT_OBJECTS / 2; i++) {
        handle_request();
        if (i == HOT_OBJECTS / 3) {
            dangling = handle_error();
        }
    }
    READ(dangling + 8); /* USE */
    return 0;
}
