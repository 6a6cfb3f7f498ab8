/* A child to be built in ways that no preloaded library can enter. */
#include "../testing.h"

int main(void) {
    puts("hello");
    return 0;
}
