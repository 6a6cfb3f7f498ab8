/* Prints how many page faults it takes to fill each of many large objects, one after another. */
#include "../testing.h"

enum {
    ROUNDS = 100
};

int main(void) {
    long before = page_faults();
    for (int round = 0; round < ROUNDS; round++)
        free(filled(MIB, 1));
    printf("%ld\n", (page_faults() - before) / ROUNDS);
    return 0;
}
