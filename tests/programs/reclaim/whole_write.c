/* A blocking write to a full pipe is not cut short, as no signal of the program's arrived. */
#include "../testing.h"

enum {
    SIZE = 512 * KIB
};

static int ends[2];

static void *write_all(void *unused) {
    CHECK(write(ends[1], filled(SIZE, 'w'), SIZE) == SIZE);
    return NULL;
}

int main(void) {
    static char part[64 * KIB];
    CHECK(pipe(ends) == 0);
    pthread_t writer = start_thread(write_all, NULL);
    for (ssize_t total = 0; total < SIZE; total += read(ends[0], part, sizeof part)) {
        churn(1000, 24);
    }
    join(writer);
    return 0;
}
