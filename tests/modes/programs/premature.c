/* A list whose every node was freed too early stays whole, while other cells are used again. */
#include "cold.h"

struct node {
    struct node *next;
    size_t size;
    char bytes[];
};

static struct node *head;

static NOINLINE void build(void) {
    for (size_t i = 0; i < 300; i++) {
        size_t size = i % 100 ? i * 7 : 5 * MIB / (i / 10 + 1);
        struct node *node = (struct node *)filled(sizeof *node + size, (char)size);
        node->next = head;
        node->size = size;
        head = node;
        free(node);
    }
}

/* Keeps the first address inverted, so that it is no pointer. */
static bool an_address_comes_again(size_t size) {
    uintptr_t first[64];
    for (size_t i = 0; i < 40000; i++) {
        char *object = filled(size, 0xee);
        uintptr_t inverted = ~(uintptr_t)object;
        free(object);
        if (i < COUNT(first)) {
            first[i] = inverted;
        } else if (memmem(first, sizeof first, &inverted, sizeof inverted)) {
            return true;
        }
    }
    return false;
}

int main(void) {
    build();
    CHECK(an_address_comes_again(70));
    CHECK(an_address_comes_again(1500));
    size_t count = 0;
    for (const struct node *node = head; node; node = node->next, count++) {
        CHECK(all_bytes_are(node->bytes, (char)node->size, node->size));
    }
    CHECK(count == 300);
    return 0;
}
