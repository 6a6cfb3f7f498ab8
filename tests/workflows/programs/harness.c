/* A fuzzing harness with two bugs. With -DAFL it has a main; -DPERSISTENT adds AFL++'s loop. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void write_stale(void) {
    volatile char *token = malloc(8);
    free((void *)token);
    token[0] = 1;
}

static void free_twice(void) {
    void *volatile token = malloc(8);
    free(token);
    free(token);
}

/* 38 MB, in so many objects that their aliases count as over 2 GB. */
static void build_a_long_list(void) {
    void **head = NULL;
    for (int i = 0; i < 600000; i++) {
        void **node = malloc(64);
        *node = head;
        head = node;
    }
    for (void **next; head; head = next) {
        next = *head;
        free(head);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 1 && data[0] == '[')
        write_stale();
    if (size > 1 && data[0] == '{' && getenv("TWO_BUGS"))
        free_twice();
    if (getenv("LONG_LIST"))
        build_a_long_list();
    return 0;
}

#ifdef AFL
static void try_input(void) {
    uint8_t data[64];
    LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, stdin));
    clearerr(stdin);
}

int main(void) {
#ifdef PERSISTENT
    while (__AFL_LOOP(1000))
#endif
        try_input();
}
#endif
