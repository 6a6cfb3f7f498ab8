/* Trades objects with a plugin, and uses one that the plugin freed. Arguments: way, plugin. */
#include "../testing.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
    const char *way = argv[1];
    int flags = is(way, "lazy-deepbind") ? RTLD_LAZY : RTLD_NOW;
    void *plugin = dlopen(argv[2], strstr(way, "deepbind") ? flags | RTLD_DEEPBIND : flags);
    CHECK(plugin != NULL);
    char *(*allocate)(void) = dlsym(plugin, "plugin_allocate");
    void (*release)(char *) = dlsym(plugin, "plugin_free");

    free(allocate());
    release(malloc(24));
    char *object = allocate();
    release(object);

    if (is(way, "unloaded")) {
        CHECK(dlclose(plugin) == 0);
        CHECK(dlopen("libanl.so.1", RTLD_NOW) != NULL); /* likely to take the plugin's place */
    }
    READ(object + 8); /* USE */
    return 0;
}
