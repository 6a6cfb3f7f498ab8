/* Starts a program by pidfd_spawn, with an empty environment. With -DLIBRARY, it is that function,
 * which like glibc's passes our other wrappers by. */
#include "../testing.h"

#include <dlfcn.h>
#include <spawn.h>

typedef __typeof__(posix_spawn) spawner;

#ifdef LIBRARY
int pidfd_spawn(int *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[]) {
    spawner *spawn = (spawner *)dlsym(RTLD_NEXT, "posix_spawn");
    return spawn(child, path, actions, attributes, arguments, environment);
}
#else
int main(int argc, char **argv) {
    int child = 0;
    spawner *spawn = (spawner *)dlsym(RTLD_DEFAULT, "pidfd_spawn");
    if (spawn(&child, argv[1], NULL, NULL, argv + 1, (char *[]){NULL}) == ENOSYS)
        puts("ENOSYS");
    wait(NULL);
    return 0;
}
#endif
