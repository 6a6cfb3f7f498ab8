/* Loses objects in each shape that a leak can have. Every function is one leak. */
#include "../hiding.h"

struct node {
    struct node *next;
    long payload[3];
};

static struct node *new_node(struct node *next) {
    struct node *node = calloc(1, sizeof *node);
    node->next = next;
    return node;
}

static void lose_one(void) {
    opaque(malloc(100)); /* ALLOC */
}

static void lose_many(void) {
    for (int i = 0; i < 50; i++) {
        opaque(malloc(10));
    }
}

static void lose_large(void) {
    opaque(malloc(MIB));
}

static void lose_empty(void) {
    opaque(malloc(0));
}

static void lose_grown(void) {
    opaque(realloc(malloc(8), 5000));
}

static void lose_list(void) {
    struct node *head = NULL;
    for (int i = 0; i < 100000; i++) {
        head = new_node(head);
    }
}

static void lose_cycle(void) {
    struct node *last = new_node(NULL);
    last->next = new_node(new_node(last));
}

static void lose_with_owner(void) {
    free(new_node(new_node(NULL)));
}

static void *lose_in_thread(void *unused) {
    opaque(malloc(77));
    wipe_traces();
    return NULL;
}

int main(void) {
    lose_one();
    lose_many();
    lose_large();
    lose_empty();
    lose_grown();
    lose_list();
    lose_cycle();
    lose_with_owner();
    join(start_thread(lose_in_thread, NULL));
    wipe_traces();
    return 0;
}
