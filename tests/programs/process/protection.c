/* The program protects its heap objects, handles the faults itself, and runs code in one. */
#include "../testing.h"

static volatile sig_atomic_t faults;

static void unprotect(int number, siginfo_t *info, void *context) {
    faults++;
    mprotect((void *)((uintptr_t)info->si_addr / PAGE * PAGE), PAGE, PROT_READ | PROT_WRITE);
}

static void watch_writes(char *object, char *page) {
    faults = 0;
    CHECK(mprotect(page, PAGE, PROT_READ) == 0);
    pid_t child = fork();
    WRITE(page + 1);
    CHECK(faults == 1);
    if (child == 0) {
        _exit(0);
    }
    CHECK(status_of(child) == 0);
    free(object);
}

static void run_code(void) {
    static const unsigned char return_42[] = {0xb8, 42, 0, 0, 0, 0xc3};
    char *code = memcpy(valloc(PAGE), return_42, sizeof return_42);
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    CHECK(((int (*)(void))code)() == 42);
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0);
    free(code);
}

int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO}, 0);
    char *aligned = valloc(PAGE);
    watch_writes(aligned, aligned);

    /* Older programs align by hand. */
    for (size_t size = 2 * PAGE; size < MIB; size *= 3) {
        char *object = malloc(size);
        watch_writes(object, object + -(uintptr_t)object % PAGE);
    }
    run_code();

    /* Left protected at exit, as a coroutine's guard page is. */
    CHECK(mprotect(valloc(PAGE), PAGE, PROT_NONE) == 0);
    CHECK(mprotect(valloc(100), 100, PROT_NONE) == 0);
    return 0;
}
