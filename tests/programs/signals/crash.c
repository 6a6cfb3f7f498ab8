/* Crashes, in the way named, for reasons that have nothing to do with the heap. */
#include "../testing.h"

static int recurse(int depth) {
    char frame[1000];
    return recurse(depth + 1) + READ(opaque(frame));
}

static void *overflow_stack(void *unused) {
    recurse(0);
    return NULL;
}

static void read_null(void) {
    READ(opaque(NULL)); /* USE */
}

static void read_past_file(void) {
    READ(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0));
}

static void exit_quietly(int number) {
    _exit(0);
}

int main(int argc, char **argv) {
    const char *way = argv[1];
    churn(10, 24);
    if (is(way, "stack")) {
        overflow_stack(NULL);
    } else if (is(way, "thread-stack")) {
        join(start_thread(overflow_stack, NULL));
    } else if (is(way, "bus")) {
        read_past_file();
    } else if (is(way, "raise")) {
        raise(SIGSEGV);
        return 0;
    } else if (is(way, "abort")) {
        abort();
    } else if (is(way, "trap")) {
        __asm__ volatile("int3");
        return 0;
    } else if (is(way, "protected-object")) {
        char *object = valloc(PAGE);
        mprotect(object, PAGE, PROT_NONE);
        return READ(object);
    } else if (is(way, "blocked")) {
        sigset_t all;
        sigfillset(&all);
        signal(SIGSEGV, exit_quietly);
        sigprocmask(SIG_BLOCK, &all, NULL);
    } else if (is(way, "ignored")) {
        signal(SIGSEGV, SIG_IGN);
    }
    read_null();
    return 0;
}
