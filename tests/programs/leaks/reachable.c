/* Exits with an object in each place where it can still be reached, by its start or its middle. */
#include "../roots.h"

#include <dlfcn.h>
#include <locale.h>

static void *idle(void *unused) {
    return NULL;
}

int main(int argc, char **argv) {
    char *volatile local = NULL;
    for (int i = 1; i < argc; i++) {
        keep_in(argv[i], hide(malloc(100 + i)) - (i % 2 ? 0 : 50), &local);
    }

    /* What libc keeps for itself is no leak either. */
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, malloc(10));
    setlocale(LC_ALL, "C.UTF-8");
    setenv("KEPT", "by libc", 1);
    dlopen("libm.so.6", RTLD_NOW);
    fputs("text", fopen("/dev/null", "w"));
    for (int i = 0; i < 40; i++) {
        atexit(wipe_traces);
    }
    join(start_thread(idle, NULL));
    wipe_traces();
    exit(0);
}
