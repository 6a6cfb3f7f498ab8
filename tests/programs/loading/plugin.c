/* A library that allocates and frees for its caller. */
#include "../testing.h"

char *plugin_allocate(void) {
    return opaque(malloc(24)); /* ALLOC */
}

void plugin_free(char *object) {
    free(object); /* FREE */
    opaque(object);
}
