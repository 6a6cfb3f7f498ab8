/* dlsym and dlopen allocate, here even before any constructor, and dlerror stays the program's. */
#include "../testing.h"

#include <dlfcn.h>
#include <link.h>

static void look_up(void) {
    CHECK(dlsym(RTLD_DEFAULT, "no_such_symbol") == NULL);
    churn(100, 24);
    CHECK(write(STDOUT_FILENO, "", 0) == 0 && access(".", F_OK) == 0);
    CHECK(strstr(dlerror() ?: "", "no_such_symbol") != NULL);
    CHECK(dlerror() == NULL);
}

__attribute__((section(".preinit_array"), used)) static void (*const earliest)(void) = look_up;

static int allocate_under_loader_lock(struct dl_phdr_info *module, size_t size, void *unused) {
    free(opaque(strdup(module->dlpi_name)));
    return 0;
}

static void *load_and_unload(void *unused) {
    for (int i = 0; i < 30; i++) {
        void *library = dlopen("libm.so.6", RTLD_NOW);
        CHECK(dlsym(library, "cos") != NULL);
        dl_iterate_phdr(allocate_under_loader_lock, NULL);
        CHECK(dlclose(library) == 0);
    }
    return NULL;
}

int main(void) {
    CHECK(dlerror() == NULL);
    look_up();
    pthread_t other = start_thread(load_and_unload, NULL);
    load_and_unload(NULL);
    join(other);
    return 0;
}
