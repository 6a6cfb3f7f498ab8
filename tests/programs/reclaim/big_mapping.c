/* The only pointer to a freed object lies in a mapping that is big enough to be read while the
 * other threads run. With "moving", a thread keeps putting it on another page. */
#include "../hiding.h"

#include <stdatomic.h>

#define WORDS ((size_t)48 * MIB / sizeof(char *))

static char *volatile *words;
static size_t at = WORDS / 2;
static atomic_bool done;

static NOINLINE void plant(void) {
    words[at] = malloc(24); /* ALLOC */
    free(words[at]);        /* FREE */
}

static NOINLINE void move_to(size_t next) {
    char *pointer = words[at];
    words[at] = NULL;
    words[at = next] = pointer;
}

static void *keep_company(void *moving) {
    uint64_t state = 1;
    while (!done) {
        if (moving)
            move_to(next_random(&state) % WORDS);
        wipe_traces();
        usleep(1000);
    }
    return NULL;
}

int main(int argc, char **argv) {
    size_t size = WORDS * sizeof(char *);
    words = memset(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
                   size);
    plant();
    wipe_traces();
    pthread_t other = start_thread(keep_company, is(argv[argc - 1], "moving") ? argv : NULL);
    churn(10000, 24);
    done = true;
    join(other);
    READ(words[at] + 8); /* USE */
    return 0;
}
