/* A pool of one chunk, which is used after it was put back. */
#include <dangzero.h>

struct ticket {
    long number, seat;
};

static struct ticket chunk;
struct ticket *last_sold;

static void *take(void) {
    return dangzero_pool_alloc(&chunk, &chunk, sizeof chunk);
}

int main(void) {
    struct ticket *ticket = take(); /* ALLOC */
    ticket->seat = 12;
    last_sold = ticket;
    dangzero_pool_free(&chunk, ticket); /* FREE */
    return (int)last_sold->seat;
}
