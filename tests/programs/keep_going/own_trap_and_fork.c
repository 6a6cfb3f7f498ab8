/* The program's SIGTRAP handler sees only its own traps; parent and child each count their hits. */
#include "../bug.h"

static volatile sig_atomic_t traps;

static void on_trap(int number) {
    traps++;
}

int main(void) {
    signal(SIGTRAP, on_trap);
    allocate_and_free();
    pid_t child = 1;
    for (int i = 0; i < 3; i++) {
        use_dangling();
        raise(SIGTRAP);
        if (i == 0) {
            child = fork();
        }
    }
    CHECK(traps == 3);
    if (child != 0) {
        CHECK(status_of(child) == 0);
        puts("reached the end");
    }
    return 0;
}
