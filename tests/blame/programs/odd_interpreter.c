/* Looks like CPython of the given VERSION from outside, but its frames lie in freed memory. With an
 * argument, it also has a bug of its own. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef VERSION
#define VERSION 0x030d00f0
#endif

/* Words of CPython 3.13's structures. */
enum {
    BASIC_SIZE = 4,
    CURRENT_FRAME = 9,
    THREAD_ID = 19
};

const unsigned long Py_Version = VERSION;
uintptr_t PyCode_Type[8] = {[BASIC_SIZE] = 200};
uintptr_t PyUnicode_Type[8];

void _PyEval_EvalFrameDefault(void) { /* NOLINT(bugprone-reserved-identifier) */
}

int main(int argc, char **argv) {
    (void)argv;
    static uintptr_t state[32];
    pthread_key_t key;
    char *frame = malloc(100);
    free(frame);
    state[CURRENT_FRAME] = (uintptr_t)frame;
    state[THREAD_ID] = pthread_self();
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, state);
    for (int i = 0; i < 200; i++)
        free(malloc(8));
    puts("done");
    return argc > 1 ? *frame : 0;
}
