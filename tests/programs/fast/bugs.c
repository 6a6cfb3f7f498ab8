/* bugs NAME: a bug on an object from the hottest site. */
#include "trodden.h"

static NOINLINE void handle_error(struct node *node) {
    drop(node);
}

static void rare_path(void) {
    tread(WARM_UP, false);
    struct node *node = make();
    handle_error(node);
    READ(&node->name); /* RARE */
}

/* No system call, and too short for the bound in time. */
static void after_batch(void) {
    struct node *node = tread(WARM_UP, true);
    tread(PAST_THE_BATCH, false);
    READ(&node->name); /* LATE */
}

static void write_in_rounds(int rounds) {
    for (int round = 0; round < rounds; round++) {
        struct node *node = tread(WARM_UP, round == 0);
        node->value = 0; /* WRITE */
        usleep(1);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (is(argv[1], "rare"))
        rare_path();
    else if (is(argv[1], "late"))
        after_batch();
    else if (is(argv[1], "twice"))
        free(tread(WARM_UP, true)); /* TWICE */
    else if (is(argv[1], "write"))
        write_in_rounds(1);
    else if (is(argv[1], "write-twice"))
        write_in_rounds(2);
    else if (is(argv[1], "write-and-exit"))
        tread(WARM_UP, true)->value = 0;
    else if (is(argv[1], "follow"))
        READ(&tread(WARM_UP, true)->next->value); /* FOLLOW */
    else if (is(argv[1], "free-member"))
        free(tread(WARM_UP, true)->name); /* FREE-MEMBER */
    else if (is(argv[1], "read"))
        READ(&tread(WARM_UP, true)->value);
    if (!is(argv[1], "follow-late"))
        return 0;

    /* Only the poison is left to keep the object's history. */
    struct node *next = tread(WARM_UP, true)->next;
    churn(100000, 24);
    READ(&next->value); /* FOLLOW-LATE */
    return 0;
}
