/* Prints how many page faults it takes to fill each of many large objects, one after another. */
#include "../testing.h"

#include <sys/resource.h>

enum {
    ROUNDS = 100
};

int main(void) {
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    for (int round = 0; round < ROUNDS; round++)
        free(filled(MIB, 1));
    getrusage(RUSAGE_SELF, &after);
    printf("%ld\n", (after.ru_minflt - before.ru_minflt) / ROUNDS);
    return 0;
}
