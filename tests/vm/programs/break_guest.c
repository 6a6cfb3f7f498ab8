/* Makes its guest panic or hang. Anywhere else, it stops at the first step. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ARCH_KML_ENABLE = 0x4b01
};

/* The kernel takes an invalid instruction in its own code segment for its own fault. */
static void panic(void) {
    __asm__ volatile("push $0x10; lea 1f(%%rip), %%rax; push %%rax; lretq; 1: ud2" ::: "rax");
}

static void hang(void) {
    const char *words = "<2>last words\n";

    puts("up");
    fflush(stdout);
    getchar();
    if (write(open("/dev/kmsg", O_WRONLY), words, strlen(words)) > 0)
        __asm__ volatile("cli; hlt");
}

int main(int argc, char **argv) {
    if (syscall(SYS_arch_prctl, ARCH_KML_ENABLE, 0L) != 0)
        return 1;
    if (strcmp(argv[1], "panic") == 0)
        panic();
    hang();
    return 1;
}
