/* unit [SEED]: runs each test in a process of its own, as they use the runtime's real state. */
#include "unit.h"

#include "os/lock.h"
#include "os/region.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct test *tests;
static uint64_t random_state;

void unit_add(struct test *test) {
    test->next = tests;
    tests = test;
}

void unit_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    _exit(1);
}

uint64_t random_word(void) {
    uint64_t mixed = hash_mix(0, ++random_state);
    mixed = hash_mix(mixed, mixed >> 32);
    return mixed ^ mixed >> 32;
}

static bool passes(const struct test *test) {
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        regions_init(false);
        runtime_lock();
        test->run();
        _exit(0);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    unsigned long seed = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    random_state = seed << 32;
    int passed = 0, failed = 0;
    for (const struct test *test = tests; test; test = test->next) {
        bool has_passed = passes(test);
        ++*(has_passed ? &passed : &failed);
        if (!has_passed)
            fprintf(stderr, "FAILED with SEED=%lu: %s\n", seed, test->name);
    }
    printf("native: %d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
