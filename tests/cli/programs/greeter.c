/* A library for LD_PRELOAD that shows where it was loaded. */
#include <errno.h>
#include <stdio.h>

__attribute__((constructor)) static void greet(void) {
    printf("preloaded into %s\n", program_invocation_short_name);
    fflush(stdout);
}
