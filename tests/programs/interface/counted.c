/* Allocates as many objects as its argument says. */
#include "../testing.h"

int main(int argc, char **argv) {
    churn(strtol(argv[1], NULL, 10), 24);
    return 0;
}
