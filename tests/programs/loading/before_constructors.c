/* An object that was allocated and freed before any library's constructor ran is used in main. */
#include "../bug.h"

__attribute__((section(".preinit_array"),
               used)) static void (*const earliest)(void) = allocate_and_free;

int main(void) {
    use_dangling();
    return 0;
}
