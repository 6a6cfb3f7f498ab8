/* Calls into a freed object: there is no code to go on with. */
#include "../bug.h"

int main(void) {
    allocate_and_free();
    ((void (*)(void))dangling)();
    return 0;
}
