/* A slab allocator with a free list. It never calls free, so its bugs are invisible to a malloc
 * tool until two lines tell dangzero about its chunks.
 *
 *   cc -g -I"$(dangzero --include-dir)" slab.c -o slab && dangzero run ./slab */
#include <dangzero.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CHUNKS_PER_BLOCK = 64
};

struct free_chunk {
    struct free_chunk *next;
};

struct slab {
    size_t chunk_size;
    struct free_chunk *free_list;
};

static void slab_push(struct slab *slab, struct free_chunk *chunk) {
    chunk->next = slab->free_list;
    slab->free_list = chunk;
}

static void slab_grow(struct slab *slab) {
    char *block = malloc(CHUNKS_PER_BLOCK * slab->chunk_size);
    if (block == NULL)
        abort();
    for (size_t i = 0; i < CHUNKS_PER_BLOCK; i++)
        slab_push(slab, (struct free_chunk *)(block + i * slab->chunk_size));
}

static void *slab_alloc(struct slab *slab) {
    while (slab->free_list == NULL)
        slab_grow(slab);
    struct free_chunk *chunk = slab->free_list;
    slab->free_list = chunk->next;
    return dangzero_pool_alloc(slab, chunk, slab->chunk_size);
}

static void slab_free(struct slab *slab, void *object) {
    struct free_chunk *chunk = dangzero_pool_free(slab, object);
    if (chunk != NULL)
        slab_push(slab, chunk);
}

struct connection {
    const char *peer;
    long bytes_sent;
};

static struct slab connections = {sizeof(struct connection), NULL};
static struct connection *last_active;

static struct connection *accept_from(const char *peer) {
    struct connection *connection = slab_alloc(&connections); /* ALLOC */
    *connection = (struct connection){peer, 0};
    return connection;
}

static void send_to(struct connection *connection, long bytes) {
    connection->bytes_sent += bytes;
    last_active = connection;
}

/* The fix: clear last_active if it is this connection. */
static void hang_up(struct connection *connection) {
    slab_free(&connections, connection); /* FREE */
}

int main(void) {
    struct connection *first = accept_from("alpha");
    send_to(first, 512);
    hang_up(first);
    struct connection *second = accept_from("beta");
    printf("last active: %s\n", last_active->peer); /* USE */
    hang_up(second);
    return 0;
}
