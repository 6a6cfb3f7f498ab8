/* Built with -DLIBRARY it has a bug. Otherwise it calls that library. */
#include <stdlib.h>

#ifdef LIBRARY
int read_stale(void) {
    int *volatile number = malloc(sizeof *number);
    free(number);
    return *number;
}
#else
int read_stale(void);

int main(void) {
    return read_stale();
}
#endif
