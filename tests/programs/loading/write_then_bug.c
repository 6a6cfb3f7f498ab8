/* Writes a line, and then has the bug. */
#include "../bug.h"

int main(void) {
    CHECK(write(STDOUT_FILENO, "hello\n", 6) == 6);
    use_after_free();
    return 0;
}
