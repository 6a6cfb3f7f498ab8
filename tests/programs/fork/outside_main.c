/* Forks before any library's constructor, before main, and twice after it. */
#include "check_fork.h"

__attribute__((section(".preinit_array"), used)) static void (*const earliest)(void) = check_fork;

__attribute__((constructor)) static void before_main(void) {
    check_fork();
}

__attribute__((destructor)) static void after_main(void) {
    check_fork();
}

int main(void) {
    return atexit(check_fork);
}
