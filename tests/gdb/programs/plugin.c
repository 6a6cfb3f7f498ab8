/* Built with -DPLUGIN it frees an object. Otherwise it has that plugin do so, and closes it. */
#include <dlfcn.h>
#include <stdlib.h>

#ifdef PLUGIN
void consume(long *object) {
    free(object); /* FREE */
}
#else
int main(int argc, char **argv) {
    void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
    long *object = malloc(sizeof *object);
    ((void (*)(long *))dlsym(plugin, "consume"))(object);
    dlclose(plugin);
    return (int)*object;
}
#endif
